package nessie

import (
	"regexp"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// specVersion makes the Java client send keys in the escaped form.
const specVersion = "2.2.0"

func getConfig(q *request) (any, error) {
	type common struct {
		DefaultBranch string `json:"defaultBranch"`
		MaxVersion    int    `json:"maxSupportedApiVersion"`
	}
	config := common{q.catalog.DefaultBranch(), 2}
	if q.v1 {
		return config, nil
	}
	return struct {
		common
		MinVersion    int    `json:"minSupportedApiVersion"`
		ActualVersion int    `json:"actualApiVersion"`
		SpecVersion   string `json:"specVersion"`
		NoAncestor    string `json:"noAncestorHash"`
	}{config, 1, 2, specVersion, catalog.EmptyCommit}, nil
}

// The one type of repository config, and the name that it is stored under.
const (
	gcConfigType    = "GARBAGE_COLLECTOR"
	gcConfigSetting = "nessie-garbage-collector"
)

// gcConfig is for Nessie's garbage collector. It is checked because clients fail on one that they cannot read.
type gcConfig struct {
	Type     string  `json:"type"`
	Cutoff   *string `json:"defaultCutoffPolicy,omitzero"`
	Policies []struct {
		Pattern string `json:"referenceNamePattern"`
		Policy  string `json:"policy"`
	} `json:"perRefCutoffPolicies,omitempty"`
	Grace *string `json:"newFilesGracePeriod,omitzero"`
	Files *int32  `json:"expectedFileCountPerContent,omitzero"`
}

// These are ISO 8601's durations as Java reads them, and what a cut-off may be: none, a count of commits, an age or a time.
const durationPattern = `[-+]?P(\d{1,9}D|(\d{1,9}D)?T(\d{1,9}H(\d{1,9}M)?(` + secondsPattern + `)?|\d{1,9}M(` + secondsPattern + `)?|` + secondsPattern + `))`
const secondsPattern = `\d{1,12}(\.\d{1,9})?S`

var (
	validDuration = regexp.MustCompile(`(?i)^` + durationPattern + `$`)
	validCutoff   = regexp.MustCompile(`(?i)^(NONE|[1-9]\d{0,8}|` + durationPattern + `)$`)
)

func isCutoff(text string) bool {
	_, err := time.Parse(time.RFC3339Nano, text)
	return err == nil || validCutoff.MatchString(text)
}

func getRepositoryConfig(q *request) (any, error) {
	var reply struct {
		Configs []jsontext.Value `json:"configs"`
	}
	if !slices.Contains(q.query["type"], gcConfigType) {
		return reply, nil
	}
	config, err := q.catalog.ClientSetting(q.ctx, gcConfigSetting)
	if config != nil {
		reply.Configs = append(reply.Configs, config)
	}
	return reply, err
}

func updateRepositoryConfig(q *request) (any, error) {
	var body struct {
		Config *gcConfig `json:"config"`
	}
	if err := q.decode(&body); err != nil {
		return nil, err
	}
	switch c := body.Config; {
	case c == nil:
		return nil, badRequest(`Malformed request: "config" is missing`)
	case c.Type != gcConfigType:
		return nil, badRequest("Repository config type bundle for '%.50s' is not available on the Nessie server side. Tarn keeps only %s", c.Type, gcConfigType)
	case c.Cutoff != nil && !isCutoff(*c.Cutoff):
		return nil, badRequest("defaultCutoffPolicy must be NONE, a number of commits, a duration such as P30D, or a time, not %.50q", *c.Cutoff)
	case c.Grace != nil && !validDuration.MatchString(*c.Grace):
		return nil, badRequest("newFilesGracePeriod must be a duration such as PT3H, not %.50q", *c.Grace)
	}
	config, err := json.Marshal(body.Config)
	if err != nil {
		return nil, err
	}
	previous, err := q.catalog.SetClientSetting(q.ctx, gcConfigSetting, config)
	return struct {
		Previous jsontext.Value `json:"previous,omitzero"`
	}{previous}, err
}
