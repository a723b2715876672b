package kube

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/berth-dev/berth/internal/visible"
)

// problem is an error that Berth has worded itself, so whatever others wrote in it is quoted already.
type problem string

func (p problem) Error() string { return string(p) }

func problemf(format string, args ...any) error { return problem(fmt.Sprintf(format, args...)) }

// reasonOf says why a request failed. What the network reports is for every role; anything else is quoted.
func reasonOf(err error) string {
	if own, ok := errors.AsType[problem](err); ok {
		return string(own)
	}
	if answer, ok := errors.AsType[*apierrors.StatusError](err); ok {
		code := int(answer.Status().Code)
		return fmt.Sprintf("%d %s: %s", code, http.StatusText(code), visible.Quote(answer.Status().Message))
	}
	if fromNetwork(err) {
		return err.Error()
	}
	return visible.Quote(err.Error())
}

func fromNetwork(err error) bool {
	_, connection := errors.AsType[*net.OpError](err)
	_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
	return connection || certificate || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
