package aks

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/visible"
)

// byState stands for an operation whose URL was lost, or never given. The cluster's provisioningState tells instead.
const byState = "provisioningState"

const pollEvery = 5 * time.Second

// update is an operation's result, which Berth does not read. Its name is in the stored tokens, so it must stay.
type update struct{}

// operationOf returns the token from which polling can be resumed, in this process or another.
func (c *Client) operationOf(response *http.Response) string {
	client, _ := c.connect() // It has just been used.
	poller, err := runtime.NewPoller[update](response, client.Pipeline(), nil)
	if err != nil {
		return byState
	}
	token, err := poller.ResumeToken()
	if err != nil {
		return byState
	}
	return token
}

// Poll implements change.Poller. However often it is called, it asks no sooner than Azure allows.
func (c *Client) Poll(ctx context.Context, ref plan.ObjectRef, operation string) (done bool, err error) {
	key := ref.Resource + operation
	c.mu.Lock()
	resting := time.Now().Before(c.nextPoll[key])
	c.mu.Unlock()
	if resting {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	done, wait, err := c.pollOperation(ctx, ref, operation)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.nextPoll[key] = time.Now().Add(wait)
	if done {
		delete(c.nextPoll, key)
	}
	return done, err
}

func (c *Client) pollState(ctx context.Context, ref plan.ObjectRef) (done bool, wait time.Duration, err error) {
	body, err := c.Read(ctx, ref)
	if err != nil {
		return false, pollEvery, err
	}
	o, err := tree.As[object](body)
	switch {
	case err != nil || o.Status.busy():
		return false, pollEvery, err
	case o.Status.Provisioning != "Succeeded":
		return true, 0, fmt.Errorf("the update left %s in the state %s; see its activity log in Azure", ref, o.Status.Provisioning)
	default:
		return true, 0, nil
	}
}

func (c *Client) pollOperation(ctx context.Context, ref plan.ObjectRef, token string) (done bool, wait time.Duration, err error) {
	if token == byState {
		return c.pollState(ctx, ref)
	}
	client, err := c.connect()
	if err != nil {
		return false, pollEvery, errors.New(visible.Quote(err.Error()))
	}
	poller, err := runtime.NewPollerFromResumeToken[update](token, client.Pipeline(), nil)
	if err != nil {
		return c.pollState(ctx, ref)
	}
	response, err := poller.Poll(ctx) //nolint:bodyclose // The pipeline has read and closed it.
	if refused, ok := errors.AsType[*azcore.ResponseError](err); ok {
		if refused.StatusCode == http.StatusNotFound { // Azure forgets an operation after a while.
			return c.pollState(ctx, ref)
		}
		return false, retryAfter(refused.RawResponse, pollEvery), classify(refused.RawResponse, ref)
	}
	if err != nil {
		return false, pollEvery, errors.New(visible.Quote(err.Error()))
	}
	if !poller.Done() {
		return false, retryAfter(response, pollEvery), nil
	}
	if outcome, _ := payload(response); outcome.At("error") != tree.Absent || outcome.At("status").Text() == "Failed" ||
		outcome.At("status").Text() == "Canceled" {
		return true, 0, fmt.Errorf("the update of %s did not succeed: %s", ref, message(response))
	}
	return true, 0, nil
}
