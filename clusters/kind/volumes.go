package kind

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
)

// localPath is the provisioner in the official node image. On a node image made here the harness does its work.
const localPath = "rancher.io/local-path"

// replaceStorageClass replaces kind's fallback storage class, whose volumes only root can write and which follow no pod to another node.
func (c *cluster) replaceStorageClass(ctx context.Context) error {
	if c.spec.NodeImage.Official {
		return nil
	}
	classes := c.admin.StorageV1().StorageClasses()
	if err := classes.Delete(ctx, "standard", metav1.DeleteOptions{}); err != nil {
		return err
	}
	_, err := classes.Create(ctx, &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: "standard", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner: localPath, VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}, metav1.CreateOptions{})
	return err
}

func (c *cluster) startProvisioner(ctx context.Context) error {
	if c.spec.NodeImage.Official {
		return nil
	}
	core := c.informers.Core().V1()
	return errors.Join(reconcile(ctx, core.PersistentVolumeClaims().Informer(), c.provisionVolume), reconcile(ctx, core.PersistentVolumes().Informer(), c.reclaimVolume))
}

// provisionVolume gives a claim a folder that any user can write, on the node that the scheduler chose for its pod.
func (c *cluster) provisionVolume(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	node := claim.Annotations["volume.kubernetes.io/selected-node"]
	// A copy's only node keeps the name of the original, and its container does not.
	at := slices.IndexFunc(c.nodes, func(n nodes.Node) bool { return n.String() == node || node != "" && len(c.nodes) == 1 })
	if at < 0 || claim.Spec.VolumeName != "" || claim.Spec.StorageClassName == nil {
		return nil
	}
	class, err := c.admin.StorageV1().StorageClasses().Get(ctx, *claim.Spec.StorageClassName, metav1.GetOptions{})
	if err != nil || class.Provisioner != localPath {
		return err
	}
	name := "pvc-" + string(claim.UID)
	folder := "/var/local-path-provisioner/" + name
	if err := c.nodes[at].CommandContext(ctx, "mkdir", "-p", "-m", "0777", folder).Run(); err != nil {
		return err
	}
	onNode := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}
	_, err = c.admin.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{provisionedBy: localPath}},
		Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource:        corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: folder}},
			Capacity:                      claim.Spec.Resources.Requests,
			AccessModes:                   claim.Spec.AccessModes,
			StorageClassName:              class.Name,
			PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
			ClaimRef:                      &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{onNode}}},
			}},
		},
	}, metav1.CreateOptions{})
	return err
}

const provisionedBy = "pv.kubernetes.io/provisioned-by"

// reclaimVolume deletes a released volume if its policy says so. Its folder goes with the node.
func (c *cluster) reclaimVolume(ctx context.Context, volume *corev1.PersistentVolume) error {
	if volume.Annotations[provisionedBy] != localPath || volume.Status.Phase != corev1.VolumeReleased ||
		volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return nil
	}
	return c.admin.CoreV1().PersistentVolumes().Delete(ctx, volume.Name, metav1.DeleteOptions{})
}
