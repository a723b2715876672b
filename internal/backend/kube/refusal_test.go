package kube

import (
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/visible"
)

func TestRefusalsKeepTheirCauseAndField(t *testing.T) {
	invalid := func(errs ...*field.Error) error { return apierrors.NewInvalid(schema.GroupKind{}, "a", errs) }
	older := apierrors.NewInvalid(schema.GroupKind{}, "a", field.ErrorList{field.Invalid(field.NewPath("spec", "extra"), "x", "is immutable")})
	older.ErrStatus.Details.Causes[0].Message = `Invalid value: core.Extra{A:"x}: s3cret"}: is immutable`
	userData, denial := field.NewPath("spec", "userData"), `admission webhook "a.example.com" denied the request: `
	for name, test := range map[string]struct {
		err           error
		object        string
		viewer, other string
	}{
		"a visible field": {
			err: invalid(field.Invalid(field.NewPath("spec", "role"), "r", "is immutable")), viewer: `spec.role: Invalid value: "r": is immutable`,
		},
		"a hidden field": {
			err:    invalid(field.Invalid(userData, `": s3cret`, `must not be "s3cret"`), field.Required(field.NewPath("spec", "context"), "")),
			viewer: "spec.userData: Invalid value: (hidden): must not be (hidden); spec.context: Required value", other: "s3cret",
		},
		"a field with hidden parts": {
			err:    invalid(field.Invalid(field.NewPath("spec"), map[string]string{"userData": "}: s3cret"}, "must have a role")),
			viewer: "spec: Invalid value: (hidden): must have a role", other: "s3cret",
		},
		"a rule without a value": {
			err:    invalid(field.Invalid(field.NewPath("spec"), field.OmitValueType{}, "must have a role")),
			viewer: "spec: Invalid value: must have a role",
		},
		"an older server's value": {err: older, viewer: "spec.extra: Invalid value: (hidden): is immutable", other: "s3cret"},
		"an unsupported value": {
			err:    invalid(field.NotSupported(userData, "s3cret", []string{"a"})),
			viewer: `spec.userData: Unsupported value: (hidden): supported values: "a"`, other: "s3cret",
		},
		"the whole object": {
			err:    invalid(field.Invalid(field.NewPath("patch"), `{"a": "s3cret"}`, `strict decoding error: unknown field "spec.a"`)),
			viewer: `EC2NodeClass/a: strict decoding error: unknown field "spec.a"`,
		},
		"a webhook": {
			err: apierrors.NewBadRequest(denial + "no s3cret"), object: "spec: {userData: s3cret}", viewer: denial + "(hidden)", other: "no s3cret",
		},
		"a webhook with nothing to give away": {
			err: apierrors.NewBadRequest(denial + "use another role"), object: "spec: {role: r}", viewer: denial + "use another role",
		},
	} {
		t.Run(name, func(t *testing.T) {
			err := (&Cluster{name: "prod"}).classify(test.err, "patch", plan.ObjectRef{Kind: "EC2NodeClass", Name: "a"}, fixture.YAML(test.object))
			seen := visible.Text(err.Error())
			if fault.CodeOf(err) != fault.Invalid || !strings.HasSuffix(seen, test.viewer) || strings.Contains(seen, "s3cret") {
				t.Errorf("a viewer gets %q, want %q", seen, test.viewer)
			}
			if !strings.Contains(err.Error(), test.other) {
				t.Errorf("others get %q, without %q", err, test.other)
			}
		})
	}
}

func TestAFailingServerKeepsItsReason(t *testing.T) {
	failure := apierrors.NewInternalError(errors.New("etcdserver: leader changed"))
	err := (&Cluster{name: "prod"}).classify(failure, "patch", plan.ObjectRef{Kind: "NodePool", Name: "a"})
	if fault.CodeOf(err) != fault.Unavailable || !strings.Contains(err.Error(), "etcdserver: leader changed") {
		t.Errorf("got %s: %v", fault.CodeOf(err), err)
	}
	const want = "The API server of prod could not patch NodePool/a. It answered 500 Internal Server Error: (hidden)"
	if got := visible.Text(err.Error()); got != want {
		t.Errorf("a viewer gets %q", got)
	}
}
