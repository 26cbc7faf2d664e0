package s3test

import (
	"errors"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
)

// Every test of vended credentials rests on this.
func TestServerEnforcesSessionPolicies(t *testing.T) {
	b := NewBucket(t)
	b.Put("in/file", []byte("in"))
	b.Put("out/file", []byte("out"))
	if got := b.List(""); !slices.Equal(got, []string{"in/file", "out/file"}) {
		t.Fatalf("a new bucket with two objects holds %q", got)
	}
	session, err := sts.NewFromConfig(b.Config(b.Keys)).AssumeRole(t.Context(), &sts.AssumeRoleInput{
		RoleArn: aws.String(Role), RoleSessionName: aws.String("test"),
		Policy: aws.String(`{"Version": "2012-10-17", "Statement": [
			{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::` + b.Name + `/in/*"}]}`),
	})
	must(t, err)
	keys := session.Credentials
	client := b.Client(aws.Credentials{AccessKeyID: *keys.AccessKeyId, SecretAccessKey: *keys.SecretAccessKey, SessionToken: *keys.SessionToken})

	_, err = client.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: &b.Name, Key: aws.String("in/file")})
	must(t, err)
	_, err = client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: &b.Name, Key: aws.String("out/file")})
	if refusal, ok := errors.AsType[smithy.APIError](err); !ok || refusal.ErrorCode() != "AccessDenied" {
		t.Fatalf("a read outside the policy = %v, want AccessDenied", err)
	}
}
