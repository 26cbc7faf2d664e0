package wire_test

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

func TestOnlyAnUntouchedRequestIsInvitedBack(t *testing.T) {
	for err, want := range map[error]string{
		fmt.Errorf("commit: %w", catalog.ErrOverloaded):               "503 [1]",
		errors.Join(catalog.ErrUnknownOutcome, catalog.ErrOverloaded): "500 []",
		wire.ErrTimedOut: "503 []",
	} {
		w := httptest.NewRecorder()
		wire.Failure(err, error.Error).Send(w)
		if got := fmt.Sprint(w.Code, " ", w.Header()["Retry-After"]); got != want {
			t.Errorf("%v gave %s, want %s", err, got, want)
		}
	}
}
