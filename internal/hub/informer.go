package hub

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
)

const crdInterval = 500 * time.Millisecond

// NewInformer returns one whose listing waits for a deleted CRD to come back. If the listing failed, the informer
// would back off for up to a minute, in which the door refuses whatever depends on the objects that return.
func NewInformer(source toolscache.ListerWatcher, object runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	inner := toolscache.ToListerWatcherWithContext(source)
	return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		WatchFuncWithContext: inner.WatchWithContext,
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (list runtime.Object, err error) {
			_ = wait.PollUntilContextCancel(ctx, crdInterval, true, func(ctx context.Context) (bool, error) {
				list, err = inner.ListWithContext(ctx, options)
				return !apierrors.IsNotFound(err), nil
			})
			return list, err
		},
	}, object, resync, indexers)
}
