package mesh

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	networking "istio.io/client-go/pkg/apis/networking/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberepro/kuberepro/internal/sys/await"
)

// The API server tells which webhook it called only in its message.
var (
	deniedByIstiod = regexp.MustCompile(`admission webhook "(rev\.)?validation\.istio\.io" denied the request`)
	istiodFailed   = regexp.MustCompile(`failed calling webhook "(rev\.)?validation\.istio\.io"`)
)

var errAccepted = errors.New("no webhook refused an empty Sidecar, so validation is off or fails open")

const (
	proven    = "istiod served: its webhook refused a dry run of an empty Sidecar."
	notProven = "It is not proven that istiod served: "
	// pause keeps a wait from flooding the user's API server.
	pause = 200 * time.Millisecond
)

// AwaitInstalled waits for an istiod that the cell has installed, unless that has no validation webhook.
// It returns a sentence on what was seen.
func (c *Client) AwaitInstalled(ctx context.Context, limit time.Duration) (string, error) {
	validators, err := c.core.AdmissionregistrationV1().ValidatingWebhookConfigurations().List(ctx, metav1.ListOptions{LabelSelector: istiodSelector})
	if err != nil {
		return "", err
	}
	if len(validators.Items) == 0 {
		return notProven + "it was installed without its validation webhook.", nil
	}
	return c.await(ctx, defaultNamespace, limit, func(error) bool { return true })
}

// AwaitExisting waits for the user's istiod, and fails only if the API server keeps failing to call it.
// A missing permission or webhook says nothing of istiod, and goes into the sentence that is returned.
func (c *Client) AwaitExisting(ctx context.Context, namespace string, limit time.Duration) (string, error) {
	return c.await(ctx, namespace, limit, callFailed)
}

func callFailed(err error) bool { return istiodFailed.MatchString(err.Error()) }

func (c *Client) await(ctx context.Context, namespace string, limit time.Duration, retry func(error) bool) (string, error) {
	// The default revision's webhook takes what has no label, and each revision's own takes what has its label.
	labelSets := []map[string]string{nil}
	planes, _ := c.controlPlanes(ctx) // The default is worth a try.
	for _, plane := range planes {
		labelSets = append(labelSets, map[string]string{revisionLabel: plane.revision})
	}
	var unproven error
	err := await.Success(ctx, limit, "istiod to serve", func(ctx context.Context) error {
		unproven = c.probe(ctx, namespace, labelSets)
		if unproven == nil || ctx.Err() == nil && !retry(unproven) {
			return nil
		}
		time.Sleep(pause)
		return unproven
	})
	switch {
	case err != nil:
		return fmt.Sprint(notProven, err), err
	case unproven != nil:
		return fmt.Sprint(notProven, unproven), nil //nolint:nilerr // A failed probe does not stop the cell.
	}
	return proven, nil
}

// probe returns nil if istiod refused a Sidecar with no settings. The CRD's schema allows one, so only istiod can.
func (c *Client) probe(ctx context.Context, namespace string, labelSets []map[string]string) error {
	unproven := errAccepted
	for _, labels := range labelSets {
		empty := &networking.Sidecar{ObjectMeta: metav1.ObjectMeta{GenerateName: "kuberepro-probe-", Labels: labels}}
		_, err := c.networking.Sidecars(namespace).Create(ctx, empty, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		switch {
		case err == nil:
		case deniedByIstiod.MatchString(err.Error()):
			return nil
		case !callFailed(unproven):
			unproven = err
		}
	}
	return unproven
}
