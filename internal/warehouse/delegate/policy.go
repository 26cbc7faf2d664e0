package delegate

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
)

// maxPolicyBytes is the longest session policy that AWS and MinIO accept.
const maxPolicyBytes = 2048

type statement struct {
	Effect    string
	Action    []string
	Resource  []string
	Condition map[string]map[string][]string `json:",omitzero"`
}

func like(key string, patterns ...string) map[string]map[string][]string {
	return map[string]map[string][]string{"StringLike": {key: patterns}}
}

var iamEscapes = strings.NewReplacer("*", "${*}", "?", "${?}", "$", "${$}")

// literal spells a key so that a policy takes it for nothing but itself. Only AWS is known to have
// escapes. To MinIO, "${*}" is a wildcard between braces, and a "$" that no brace follows is plain.
func (d *Delegate) literal(key string) (pattern string, ok bool) {
	if d.onAWS {
		return iamEscapes.Replace(key), true
	}
	return key, !strings.ContainsAny(key, "*?") && !strings.Contains(key, "${")
}

// partition is the role's, such as aws-cn. Other stores know only aws.
func (d *Delegate) partition(role string) string {
	if parts := strings.Split(role, ":"); d.onAWS && len(parts) > 1 {
		return parts[1]
	}
	return "aws"
}

// CheckScope refuses a scope that no session can be limited to. It calls nothing.
func (d *Delegate) CheckScope(scope Scope) error {
	_, err := d.policy(scope)
	return err
}

// policy returns the session policy for a scope.
func (d *Delegate) policy(scope Scope) (string, error) {
	arn := "arn:" + d.partition(scope.Role) + ":s3:::"
	objects := statement{Effect: "Allow", Action: []string{"s3:GetObject"}}
	keyUses := []string{"kms:Decrypt"}
	if scope.Rights >= Write {
		objects.Action = append(objects.Action, "s3:PutObject", "s3:AbortMultipartUpload", "s3:ListMultipartUploadParts")
		keyUses = append(keyUses, "kms:GenerateDataKey")
	}
	if scope.Rights >= Delete {
		objects.Action = append(objects.Action, "s3:DeleteObject")
	}
	var buckets []string
	prefixes := map[string][]string{}
	for _, dir := range scope.Dirs {
		bucket, prefix := splitDir(dir)
		pattern, ok := d.literal(prefix)
		if !ok || strings.ContainsAny(bucket, "*?$") || !strings.HasSuffix(dir, "/") {
			return "", invalid(`Cannot limit credentials to %.300q: this store's policies would take the "*", "?" or "${" in it for a pattern`, dir)
		}
		if !slices.Contains(buckets, arn+bucket) {
			buckets = append(buckets, arn+bucket)
		}
		prefixes[arn+bucket] = append(prefixes[arn+bucket], pattern+"*")
		objects.Resource = append(objects.Resource, arn+bucket+"/"+pattern+"*")
	}
	if len(buckets) == 0 {
		return "", invalid("There is no directory on S3 to give credentials for")
	}
	statements := []statement{objects, {Effect: "Allow", Action: []string{"s3:GetBucketLocation"}, Resource: buckets}}
	for _, bucket := range buckets {
		statements = append(statements, statement{"Allow", []string{"s3:ListBucket"}, []string{bucket}, like("s3:prefix", prefixes[bucket]...)})
	}
	if d.onAWS { // For encrypted buckets. It gives only the keys that the role may use, and only through S3.
		statements = append(statements, statement{"Allow", keyUses, []string{"*"}, like("kms:ViaService", "s3.*")})
	}
	return render(statements, len(scope.Dirs))
}

func render(statements []statement, dirs int) (string, error) {
	text, err := json.Marshal(struct {
		Version   string
		Statement []statement
	}{"2012-10-17", statements})
	if err != nil {
		return "", invalid("Cannot limit credentials to a directory whose name is not UTF-8")
	}
	policy := asASCII(string(text))
	if len(policy) > maxPolicyBytes {
		return "", invalid("Cannot limit credentials to %d directories with names this long: the session policy would take %d bytes, "+
			"and STS allows %d. Use fewer or shorter locations", dirs, len(policy), maxPolicyBytes)
	}
	return policy, nil
}

// asASCII escapes the rest of Unicode in a JSON text, since STS takes no character above U+00FF.
func asASCII(text string) string {
	var plain []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < 0x7f {
			plain = append(plain, byte(unit))
		} else {
			plain = fmt.Appendf(plain, `\u%04x`, unit)
		}
	}
	return string(plain)
}
