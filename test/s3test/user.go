package s3test

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// addUser makes a user with the built-in readwrite policy. It goes through MinIO's IAM import,
// the one way to do so that needs no cipher of MinIO's own.
func addUser(client *http.Client, endpoint string, root, user aws.Credentials) error {
	var body bytes.Buffer
	archive := zip.NewWriter(&body)
	for name, text := range map[string]string{
		"users.json":         fmt.Sprintf(`{%q: {"secretKey": %q, "status": "enabled"}}`, user.AccessKeyID, user.SecretAccessKey),
		"user_mappings.json": fmt.Sprintf(`{%q: {"version": 1, "policy": "readwrite"}}`, user.AccessKeyID),
	} {
		file, err := archive.Create("iam-assets/" + name)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(file, text); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	sum := fmt.Sprintf("%x", sha256.Sum256(body.Bytes()))
	request, err := http.NewRequest(http.MethodPut, endpoint+"/minio/admin/v3/import-iam", &body)
	if err != nil {
		return err
	}
	request.Header.Set("X-Amz-Content-Sha256", sum)
	if err := v4.NewSigner().SignHTTP(context.Background(), root, request, sum, "s3", Region, time.Now()); err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(response.Body)
		return fmt.Errorf("adding a user: %s: %s", response.Status, text)
	}
	return nil
}
