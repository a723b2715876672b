package main

import (
	"errors"
	"net/url"
	"os"

	"github.com/berth-dev/berth/internal/history/webhook"
)

// Neither has a flag: anyone on the machine can read a process's arguments, and Slack's address is a credential.
const (
	webhookURLVariable    = "BERTH_WEBHOOK_URL"
	webhookSecretVariable = "BERTH_WEBHOOK_SECRET"
)

// webhookSender has no URL if none is configured.
func webhookSender() (webhook.Sender, error) {
	sender := webhook.Sender{URL: os.Getenv(webhookURLVariable), Secret: os.Getenv(webhookSecretVariable)}
	switch u, err := url.Parse(sender.URL); {
	case sender.URL == "":
		return sender, nil
	case err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "":
		return sender, errors.New(webhookURLVariable + " is not a URL; give one that starts with https://")
	case sender.Secret == "":
		return sender, errors.New("deliveries are signed, so set " + webhookSecretVariable + " too")
	default:
		return sender, nil
	}
}
