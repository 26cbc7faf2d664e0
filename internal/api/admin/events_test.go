package admin_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

// subscribe opens a stream, and returns once it has begun.
func (a *api) subscribe(token string) *bufio.Reader {
	a.t.Helper()
	req, err := http.NewRequestWithContext(a.t.Context(), "GET", a.URL+"/tarn/v1/catalogs/lake/events", nil)
	if err != nil {
		a.t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		a.t.Fatal(err)
	}
	a.t.Cleanup(func() { _ = resp.Body.Close() })
	same(a.t, resp.Header.Get("Content-Type"), "text/event-stream")
	return bufio.NewReader(resp.Body)
}

// nextCommit returns the data of a stream's next commit.
func (a *api) nextCommit(stream *bufio.Reader) string {
	a.t.Helper()
	for wanted := false; ; {
		line, err := stream.ReadString('\n')
		if err != nil {
			a.t.Fatal(err)
		} else if wanted {
			return strings.TrimPrefix(line, "data: ")
		}
		wanted = line == "event: commit\n"
	}
}

func TestAStreamEndsWithItsSubscribersAccess(t *testing.T) {
	t.Parallel()
	a := &api{Server: servertest.Start(t, servertest.WithAuth(t)), t: t}
	admin := []string{"Authorization", "Bearer " + a.Token(t, servertest.AdminSecret)}
	for name, end := range map[string][2]string{
		"ana": {"revoke-secret", `{"name":"ana","all":true}`}, "bo": {"unassign-roles", `{"name":"bo","roles":["admin"]}`},
	} {
		secret := a.post("/tarn/v1/create-principal", fmt.Sprintf(`{"name":%q,"roles":["admin"]}`, name), admin...).want(200).member("secret")
		stream := a.subscribe(a.Token(t, secret))
		a.post("/v1/namespaces", `{"namespace":["seen-by-`+name+`"]}`, admin...).want(200)
		if data := a.nextCommit(stream); !strings.Contains(data, "seen-by-"+name) {
			t.Errorf("the first commit is %s", data)
		}
		a.post("/tarn/v1/"+end[0], end[1], admin...).want(200)
		a.post("/v1/namespaces", `{"namespace":["hidden-from-`+name+`"]}`, admin...).want(200)
		if rest, err := io.ReadAll(stream); err != nil || strings.Contains(string(rest), "hidden") {
			t.Errorf("after %s, the stream went on with %s, %v", end[0], rest, err)
		}
	}
}

// The commits are far more than the socket holds, so the stream's writes wait while they land.
func TestASubscriberWhoDoesNotReadHoldsUpNobody(t *testing.T) {
	a := start(t, func(s *server.Settings) { s.MaxRequests = "1" })
	stream := a.subscribe("")
	a.get("events").refused(503, "ServiceUnavailable", "too many subscribers")
	const commits = 200
	author := strings.Repeat("x", 60_000)
	for i := range commits {
		a.post("create-ref", fmt.Sprintf(`{"kind":"tag","name":"t%d","author":%q}`, i, author)).want(200)
	}
	a.createTables("last")
	a.get("refs").want(200)
	if data := a.nextCommit(stream); !strings.Contains(data, `"path":["db","last"]`) {
		t.Errorf("the first commit is %s", data)
	}
}

func TestFeedRefusals(t *testing.T) {
	a := start(t)
	a.create("tag", "v1")
	a.get("events?cursor=").refused(400, "BadRequest", `"cursor"`)
	a.get("events?from=abc").refused(400, "BadRequest", `"from"`)
	a.get("events?cursor=abc").refused(400, "IllegalArgument", "Invalid cursor")
	a.get("events?branch=v1").refused(400, "IllegalArgument", "v1 is a tag")
	a.get("events?branch=dev").refused(404, "NoSuchRef", "dev")
}

func TestWebhookRoutes(t *testing.T) {
	a := start(t, func(s *server.Settings) { s.WebhookHosts = []string{"127.0.0.1:1"} })
	const body = `{"name":"w","url":"http://127.0.0.1:1/","branch":"main"}`
	key := []string{"Idempotency-Key", "01890a5d-ac96-774b-bcce-b302099a8057"}
	secret := a.post("add-webhook", body, key...).want(200).member("secret")
	same(t, a.post("add-webhook", body, key...).want(200).member("secret"), secret)
	a.post("add-webhook", body).refused(409, "AlreadyExists", "Webhook already exists")
	a.post("add-webhook", `{"name":"x","url":"http://127.0.0.1:2/"}`).refused(400, "IllegalArgument", "--allow-webhook-host")
	if listed := a.get("webhooks").want(200).body; !strings.HasPrefix(secret, "whsec_") || strings.Contains(listed, "whsec_") || !strings.Contains(listed, `"branch":"main"`) {
		t.Errorf("the secret is %q, and the list %s", secret, listed)
	}
	a.post("remove-webhook", `{"name":"w"}`).want(204)
	a.post("remove-webhook", `{"name":"w"}`).refused(404, "NoSuchWebhook", "w")
}
