package operator

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/cell/certmanager"
	"github.com/kuberepro/kuberepro/internal/cell/kube"
)

// provideDeclared comes before any chart is rendered, since a chart may ask whether cert-manager is there.
func (j *job) provideDeclared(ctx context.Context) error {
	if !j.definition.CertManager {
		return nil
	}
	return j.startCertManager(ctx)
}

// provide starts the stand-in for cert-manager if any of the objects needs it.
func (j *job) provide(ctx context.Context, objects []*unstructured.Unstructured) error {
	if !slices.ContainsFunc(objects, certmanager.IsNeededBy) {
		return nil
	}
	return j.startCertManager(ctx)
}

// startCertManager does nothing if its kinds are served already, by the stand-in or by the real one.
func (j *job) startCertManager(ctx context.Context) (err error) {
	if _, err := j.Client.Ref("certificates."+certmanager.Group, ""); !errors.Is(err, kube.ErrUnknownKind) {
		return err
	}
	j.StandIn(certmanager.StandIn)
	if err := j.createStored(ctx, certmanager.CRDs()); err != nil {
		return err
	}
	j.certManager, err = certmanager.Start(j.Client.Config, j.StandIn)
	return err
}

// certificateTrouble is the likely reason why an operator lacks a Secret or a caBundle.
func (in *Installation) certificateTrouble() error {
	if in.certManager == nil {
		return nil
	}
	return in.certManager.Trouble()
}
