package operator

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// pollingPeriod is what the disruption controller asks to wait after a pass that started no command.
const pollingPeriod = 10 * time.Second

// fastManager shortens the requeues of the controllers that are added to it. Their queues take no clock.
type fastManager struct {
	manager.Manager
	clock *fastClock
	// noteIdle is told of each pass in which Karpenter finds nothing to disrupt.
	noteIdle func() error
}

// Add needs reflection, since Karpenter builds its controllers itself and their type is internal to controller-runtime.
func (m fastManager) Add(runnable manager.Runnable) error {
	controller := reflect.Indirect(reflect.ValueOf(runnable))
	if controller.Kind() != reflect.Struct || !controller.FieldByName("Do").IsValid() {
		return fmt.Errorf("cannot shorten the requeues of a %T", runnable)
	}
	field := controller.FieldByName("Do")
	reconciler, ok := field.Interface().(reconcile.Reconciler)
	if !ok {
		return fmt.Errorf("cannot shorten the requeues of a %s", field.Type())
	}
	if controller.FieldByName("Name").String() == "disruption" {
		reconciler = m.countIdle(reconciler)
	}
	field.Set(reflect.ValueOf(m.shorten(reconciler)))
	return m.Manager.Add(runnable)
}

func (m fastManager) shorten(inner reconcile.Reconciler) reconcile.Func {
	return func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		result, err := inner.Reconcile(ctx, request)
		result.RequeueAfter = m.clock.shorten(result.RequeueAfter)
		return result, err
	}
}

// countIdle leaves out a pass whose command failed its validation: Karpenter will try again.
func (m fastManager) countIdle(inner reconcile.Reconciler) reconcile.Func {
	return func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		before := m.clock.validations.Load()
		result, err := inner.Reconcile(ctx, request)
		if err == nil && result.RequeueAfter == pollingPeriod && m.clock.validations.Load() == before {
			err = m.noteIdle()
		}
		return result, err
	}
}
