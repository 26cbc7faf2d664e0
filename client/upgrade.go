package client

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// Upgrade is how far a store and its nodes have come in an upgrade.
type Upgrade struct {
	// Format is the store's. SetBy is the release that made or finalized it, at SetAt.
	Format int       `json:"format"`
	SetBy  string    `json:"set-by"`
	SetAt  time.Time `json:"set-at"`
	// TargetFormat is the newest that any live node supports. If it is Format, there is nothing to finalize.
	TargetFormat int    `json:"target-format"`
	Nodes        []Node `json:"nodes"`
	// Blocking names the live nodes that do not support TargetFormat.
	Blocking []string `json:"blocking"`
}

var errNoFormat = errors.New("it names no format")

func (u *Upgrade) check() error {
	if u.Format == 0 {
		return errNoFormat
	}
	return nil
}

// LoadUpgrade reports on the store's format, and on those that its nodes support. Only Tarn has this call.
func (c *Client) LoadUpgrade(ctx context.Context) (*Upgrade, error) {
	var reply Upgrade
	if err := c.send(ctx, request{method: http.MethodGet, reply: &reply}, "/tarn/v1/upgrade", false); err != nil {
		return nil, err
	}
	return &reply, nil
}

// UpgradeResult is the result of [Client.FinalizeUpgrade]. The formats are equal if there was nothing to do.
type UpgradeResult struct {
	OldFormat int `json:"old-format"`
	Format    int `json:"format"`
}

func (f *UpgradeResult) check() error {
	if f.Format == 0 {
		return errNoFormat
	}
	return nil
}

// FinalizeUpgrade moves the store to its [Upgrade.TargetFormat], after which older releases cannot use it.
// It fails with [ErrConflict] while a node of one is live. It is safe to repeat.
func (c *Client) FinalizeUpgrade(ctx context.Context) (*UpgradeResult, error) {
	return one[UpgradeResult](func(reply any) error {
		return c.send(ctx, request{method: http.MethodPost, body: struct{}{}, reply: reply}, "/tarn/v1/finalize-upgrade", false)
	})
}
