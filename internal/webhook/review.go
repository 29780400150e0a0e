package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"banyan.dev/banyan/api/v1alpha1"
)

type resource = schema.GroupResource

// Review is one request at the door.
type Review struct {
	User authenticationv1.UserInfo

	isAdmin  func() (bool, error)
	warnings []string
	effects  []func(context.Context) error
}

// UnlessAdmin passes on a refusal, except to a platform admin. The API server is asked only if there is one.
func (r *Review) UnlessAdmin(refusal error) error {
	if refusal == nil {
		return nil
	}
	if admin, err := r.isAdmin(); err != nil || admin {
		return err
	}
	return refusal
}

// Warn adds a warning for the user.
func (r *Review) Warn(format string, arguments ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, arguments...))
}

// OnceAdmitted adds a side effect for when no validator has refused and the request is no dry run.
func (r *Review) OnceAdmitted(effect func(context.Context) error) {
	r.effects = append(r.effects, effect)
}

type validator struct {
	goType reflect.Type
	steps  []func(ctx context.Context, review *Review, before, after client.Object) error
}

// Validate adds a check of one kind; the checks run in the order of their adding, until one refuses with an error.
// Before is nil for a creation, and after for a deletion. A check should judge only what has changed,
// so that an object that is already invalid can be repaired.
func (s *Server) Validate[T client.Object](r schema.GroupResource, check func(ctx context.Context, review *Review, before, after T) error) {
	if s.validators[r] == nil {
		s.validators[r] = &validator{goType: reflect.TypeFor[T]().Elem()}
	}
	s.validators[r].steps = append(s.validators[r].steps, func(ctx context.Context, review *Review, before, after client.Object) error {
		typedBefore, _ := before.(T)
		typedAfter, _ := after.(T)
		return check(ctx, review, typedBefore, typedAfter)
	})
}

func (s *Server) admit(ctx context.Context, request admission.Request) admission.Response {
	review := &Review{
		User:    request.UserInfo,
		isAdmin: sync.OnceValues(func() (bool, error) { return s.isAdmin(ctx, request.UserInfo) }),
	}
	err := s.review(ctx, review, request)
	if err == nil {
		return admission.Allowed("").WithWarnings(review.warnings...)
	}
	response := admission.Denied(err.Error())
	// Tools tell "already exists" by its reason.
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Code == http.StatusConflict {
		response.Result = &status.ErrStatus
	}
	return response
}

func (s *Server) review(ctx context.Context, review *Review, request admission.Request) error {
	v := s.validators[resource{Group: request.Resource.Group, Resource: request.Resource.Resource}]
	if v == nil {
		return fmt.Errorf("this manager does not know %s", request.Resource.Resource)
	}
	var before, after client.Object
	if request.Operation != admissionv1.Create {
		before = reflect.New(v.goType).Interface().(client.Object)
		if err := s.decoder.DecodeRaw(request.OldObject, before); err != nil {
			return err
		}
	}
	if request.Operation != admissionv1.Delete {
		after = reflect.New(v.goType).Interface().(client.Object)
		if err := s.decoder.DecodeRaw(request.Object, after); err != nil {
			return err
		}
	}
	for _, step := range v.steps {
		if err := step(ctx, review, before, after); err != nil {
			return err
		}
	}
	if ptr.Deref(request.DryRun, false) {
		return nil
	}
	for _, effect := range review.effects {
		if err := effect(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) isAdmin(ctx context.Context, user authenticationv1.UserInfo) (bool, error) {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &authorizationv1.ResourceAttributes{Group: v1alpha1.Group, Resource: "clusters", Verb: "administer"},
	}}
	for key, values := range user.Extra {
		review.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if err := s.client.Create(ctx, review); err != nil {
		return false, fmt.Errorf("asking whether %s is a platform admin: %w", user.Username, err)
	}
	return review.Status.Allowed, nil
}
