package delegate

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/maypok86/otter/v2"

	"github.com/tarncatalog/tarn/internal/cache"
	"github.com/tarncatalog/tarn/internal/telemetry"
)

const (
	// lifetime is the longest that every role allows, even one assumed from another role.
	lifetime    = time.Hour
	stsPatience = 15 * time.Second // for all attempts
	maxSessions = 20_000           // of about 3 KiB each
)

// session is a scope's keys. They are handed out for the first half of their life.
type session struct {
	keys  aws.Credentials
	stale time.Time
}

func newSessions() cache.Cache[[sha256.Size]byte, *session] {
	return otter.Must(&otter.Options[[sha256.Size]byte, *session]{MaximumSize: maxSessions})
}

// Vend returns keys that can do what scope allows, and no more.
func (d *Delegate) Vend(ctx context.Context, scope Scope) (aws.Credentials, error) {
	digest := scope.Digest()
	if keys, ok := d.cached(digest); ok {
		return keys, nil
	}
	flight := d.flights.DoChan(string(digest[:]), func() (any, error) {
		if keys, ok := d.cached(digest); ok { // A flight has landed since the first look.
			return keys, nil
		}
		policy, err := d.policy(scope)
		if err != nil {
			return aws.Credentials{}, err
		}
		// Others may be waiting, so the call outlives the request that began it.
		keys, err := d.assume(context.WithoutCancel(ctx), scope.Role, scope.Principal, policy)
		if now := d.now(); err == nil {
			d.sessions.Set(digest, &session{keys, now.Add(keys.Expires.Sub(now) / 2)})
		}
		return keys, err
	})
	select {
	case result := <-flight:
		return result.Val.(aws.Credentials), result.Err
	case <-ctx.Done():
		return aws.Credentials{}, context.Cause(ctx)
	}
}

func (d *Delegate) cached(digest [sha256.Size]byte) (aws.Credentials, bool) {
	if s, ok := d.sessions.GetIfPresent(digest); ok && d.now().Before(s.stale) {
		return s.keys, true
	}
	return aws.Credentials{}, false
}

var notInSessionName = regexp.MustCompile(`[^\w+=,.@-]`)

// sessionName shows the principal in the store's audit log.
func sessionName(principal string) string {
	name := "tarn-" + notInSessionName.ReplaceAllString(principal, "_")
	return name[:min(len(name), 64)]
}

func (d *Delegate) assume(ctx context.Context, role, principal, policy string) (aws.Credentials, error) {
	defer telemetry.Span(ctx, "sts:AssumeRole")()
	ctx, cancel := context.WithTimeout(ctx, stsPatience)
	defer cancel()
	if _, err := d.ownKeys(ctx); err != nil {
		return aws.Credentials{}, err
	}
	out, err := d.sts.AssumeRole(ctx, &sts.AssumeRoleInput{
		RoleArn: &role, RoleSessionName: new(sessionName(principal)), Policy: &policy, DurationSeconds: new(int32(lifetime.Seconds())),
	})
	if err != nil {
		return aws.Credentials{}, judge(err)
	}
	var keys aws.Credentials
	if c := out.Credentials; c != nil {
		keys = aws.Credentials{
			AccessKeyID: aws.ToString(c.AccessKeyId), SecretAccessKey: aws.ToString(c.SecretAccessKey),
			SessionToken: aws.ToString(c.SessionToken), CanExpire: true, Expires: aws.ToTime(c.Expiration),
		}
	}
	if !keys.HasKeys() || keys.SessionToken == "" || !keys.Expires.After(d.now()) {
		return aws.Credentials{}, &Failure{cause: "STS answered without a live session; is --sts-endpoint right, and is the clock?"}
	}
	return keys, nil
}

// ownKeys keeps a provider's own words out of the error, since they can quote a secret.
func (d *Delegate) ownKeys(ctx context.Context) (aws.Credentials, error) {
	keys, err := d.own.Retrieve(ctx)
	if err != nil {
		return keys, &Failure{cause: "Tarn found no credentials of its own"}
	}
	return keys, nil
}

var roleARN = regexp.MustCompile(`^arn:[a-z-]+:[a-z]+:[\w-]*:[\w-]*:role/[!-~]{1,600}$`)

// denyAll is the policy of a session that is only a test.
const denyAll = `{"Version":"2012-10-17","Statement":[{"Effect":"Deny","Action":["s3:*"],"Resource":["arn:%s:s3:::*"]}]}`

// CheckRole assumes a role, and refuses it with the cause if that fails.
func (d *Delegate) CheckRole(ctx context.Context, role, principal string) error {
	if !roleARN.MatchString(role) {
		return invalid("Invalid STS role %.200q: give an ARN, such as arn:aws:iam::123456789012:role/lake", role)
	}
	_, err := d.assume(ctx, role, principal, fmt.Sprintf(denyAll, d.partition(role)))
	if failure, ok := errors.AsType[*Failure](err); ok && ctx.Err() == nil {
		return invalid("Cannot assume %s: %s", role, failure.cause)
	}
	return err
}

// CheckWithoutRole refuses to sign with the server's own keys, unless the store is seen to give no session for a made-up role.
// One that does is MinIO, which acts on headers and bodies that a signature does not cover. Only a session's policy confines those.
func (d *Delegate) CheckWithoutRole(ctx context.Context, principal string) error {
	const anyRole = "arn:aws:iam::000000000000:role/tarn"
	if d.onAWS {
		return nil
	}
	_, err := d.assume(ctx, anyRole, principal, fmt.Sprintf(denyAll, "aws"))
	failure, failed := errors.AsType[*Failure](err)
	switch {
	case failed && failure.refused && !failure.minIO:
		return nil
	case err != nil && (!failed || !failure.minIO):
		return err // It shows nothing of the store.
	}
	return invalid("On this store a client could widen a request after Tarn had signed it with its own keys. "+
		"Set an STS role too, so that the store confines each request. Any will do here, such as %s", anyRole)
}
