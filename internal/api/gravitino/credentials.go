package gravitino

import "github.com/tarncatalog/tarn/internal/catalog"

// getCredentials vends for a fileset or a table. An empty list makes a client use keys of its own.
func getCredentials(q *request, o catalog.Object) (reply, error) {
	none := reply{"credentials": []any{}}
	if o.Column != "" || o.Kind != catalog.Fileset && o.Kind != catalog.Table {
		_, err := q.branch.Owner(q.ctx, o)
		return none, err
	}
	storage, err := q.branch.Delegate(q.ctx, o.Kind, o.Path, nil)
	if storage == nil || !storage.Vends {
		return none, err
	}
	keys, err := storage.Credentials(q.ctx)
	return reply{"credentials": []any{map[string]any{
		"credentialType": "s3-token", "expireTimeInMs": keys.Expires.UnixMilli(),
		"credentialInfo": map[string]string{
			"s3-access-key-id": keys.AccessKeyID, "s3-secret-access-key": keys.SecretAccessKey, "s3-session-token": keys.SessionToken,
		},
	}}}, err
}
