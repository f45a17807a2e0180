package embedded

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	eventrecord "k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	kwoklog "sigs.k8s.io/kwok/pkg/log"

	"github.com/kuberepro/kuberepro/clusters/embedded/internal/podlife"
	"github.com/kuberepro/kuberepro/internal/model/override"
	"github.com/kuberepro/kuberepro/internal/model/podref"
)

const podWorkers = 4

// podController writes the status that podlife gives each pod. It outlives an upgrade of the control plane.
type podController struct {
	client kubernetes.Interface
	node   podlife.Node
	// pods maps a UID to its *trackedPod.
	pods sync.Map
}

type trackedPod struct {
	life *podlife.Life
	// written is the life's status when it was last written, and answer is the pod that the API server then returned.
	written corev1.PodStatus
	answer  *corev1.Pod
	// released is set once something else has written the pod's phase or containers.
	released bool
}

// start syncs pods until ctx ends, and returns a function that waits for that.
func (p *podController) start(ctx context.Context) (wait func(), err error) {
	events := eventrecord.NewBroadcaster(eventrecord.WithContext(ctx))
	events.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: p.client.CoreV1().Events("")})
	recorder := events.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "kubelet"})
	p.node.Event = func(pod *corev1.Pod, eventType, reason, message string) {
		recorder.Event(pod, eventType, reason, message)
	}
	p.node.Resolve = func(namespace string, ref *podref.Ref) error {
		_, err := ref.Get(ctx, p.client, namespace)
		return err
	}

	queue := workqueue.NewTypedDelayingQueue[string]()
	context.AfterFunc(ctx, queue.ShutDown)
	informer := coreinformers.NewFilteredPodInformer(p.client, "", 0, nil, func(options *metav1.ListOptions) {
		options.FieldSelector, options.LabelSelector = "spec.nodeName!=", "!"+override.PodLabel
	})
	enqueue := func(pod any) { queue.Add(cache.MetaObjectToName(pod.(*corev1.Pod)).String()) }
	_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: enqueue, UpdateFunc: func(_, pod any) { enqueue(pod) },
		DeleteFunc: func(object any) {
			if pod, is := object.(*corev1.Pod); is {
				p.pods.Delete(pod.UID)
			}
		},
	})
	go informer.RunWithContext(ctx)
	var workers sync.WaitGroup
	for range podWorkers {
		workers.Go(func() { p.work(ctx, queue, informer.GetStore()) })
	}
	return workers.Wait, err
}

func (p *podController) work(ctx context.Context, queue workqueue.TypedDelayingInterface[string], pods cache.Store) {
	for key, done := queue.Get(); !done; key, done = queue.Get() {
		if pod, exists, _ := pods.GetByKey(key); exists { // The store is in memory, and cannot fail.
			wake, err := p.syncPod(ctx, pod.(*corev1.Pod))
			if err != nil {
				wake = time.Now().Add(time.Second)
				if !apierrors.IsNotFound(err) && ctx.Err() == nil {
					kwoklog.FromContext(ctx).Warn("Failed to sync pod", "pod", key, "err", err)
				}
			}
			if !wake.IsZero() {
				queue.AddAfter(key, time.Until(wake))
			}
		}
		queue.Done(key)
	}
}

func (p *podController) syncPod(ctx context.Context, pod *corev1.Pod) (wake time.Time, err error) {
	tracked, err := p.accept(ctx, pod)
	if err != nil || tracked.released {
		return wake, err
	}
	switch answer := tracked.answer; {
	case answer != nil && isOlder(pod, answer):
		pod = answer
	case answer != nil && !sameLife(pod.Status, answer.Status):
		tracked.released = true
		return wake, nil
	case !tracked.life.Begun() && pod.Status.Phase != corev1.PodPending:
		if !tracked.life.Adopt(pod, time.Now()) {
			return wake, nil
		}
		tracked.written = *tracked.life.Status.DeepCopy()
	}
	wake = tracked.life.Advance(pod, time.Now())
	if !tracked.life.Begun() || equality.Semantic.DeepEqual(tracked.written, tracked.life.Status) {
		return wake, nil
	}
	patch, err := statusPatch(pod.UID, tracked.written, tracked.life.Status)
	if err != nil {
		return wake, err
	}
	// After a failure it is unknown what the API server holds.
	tracked.answer = nil
	answer, err := p.client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	if err == nil {
		tracked.written, tracked.answer = *tracked.life.Status.DeepCopy(), answer
	}
	return wake, err
}

// accept starts to track a pod. It fails if the pod's node does not exist.
func (p *podController) accept(ctx context.Context, pod *corev1.Pod) (*trackedPod, error) {
	if known, is := p.pods.Load(pod.UID); is {
		return known.(*trackedPod), nil
	}
	node, err := p.client.CoreV1().Nodes().Get(ctx, pod.Spec.NodeName, metav1.GetOptions{ResourceVersion: "0"})
	if err != nil {
		return nil, err
	}
	var hostIP string
	if at := slices.IndexFunc(node.Status.Addresses, func(a corev1.NodeAddress) bool { return a.Type == corev1.NodeInternalIP }); at >= 0 {
		hostIP = node.Status.Addresses[at].Address
	} else {
		hostIP = p.node.NewAddress()
	}
	tracked := &trackedPod{life: p.node.Accept(hostIP, time.Now())}
	p.pods.Store(pod.UID, tracked)
	return tracked, nil
}

func isOlder(pod, other *corev1.Pod) bool {
	order, err := resourceversion.CompareResourceVersion(pod.ResourceVersion, other.ResourceVersion)
	return err == nil && order < 0
}

func sameLife(a, b corev1.PodStatus) bool {
	return a.Phase == b.Phase && equality.Semantic.DeepEqual(a.ContainerStatuses, b.ContainerStatuses) &&
		equality.Semantic.DeepEqual(a.InitContainerStatuses, b.InitContainerStatuses)
}

// statusPatch holds only the fields and conditions that have changed, so that what others have written to the rest stays.
func statusPatch(uid types.UID, before, after corev1.PodStatus) ([]byte, error) {
	var conditions []map[string]any
	for _, c := range after.Conditions {
		if !slices.Contains(before.Conditions, c) {
			// An empty reason or message must be written out, to replace the last.
			conditions = append(conditions, map[string]any{
				"type": c.Type, "status": c.Status, "reason": c.Reason, "message": c.Message,
				"lastTransitionTime": c.LastTransitionTime, "observedGeneration": c.ObservedGeneration,
			})
		}
	}
	was, wasErr := runtime.DefaultUnstructuredConverter.ToUnstructured(&before)
	status, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&after)
	if err := errors.Join(wasErr, err); err != nil {
		return nil, err
	}
	maps.DeleteFunc(status, func(key string, value any) bool { return key == "conditions" || reflect.DeepEqual(was[key], value) })
	if len(conditions) > 0 {
		status["conditions"] = conditions
	}
	status[builtInMark] = true
	return json.Marshal(map[string]any{"metadata": map[string]any{"uid": uid}, "status": status})
}
