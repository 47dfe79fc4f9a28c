package store

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/json"
	"fmt"
)

// Settings maps the name of a flag to its value, as it would be typed.
type Settings map[string]string

// SharedSettings are the settings that every node of a grid uses.
type SharedSettings struct {
	// Revision rises with each change. It is zero if the grid has stored none.
	Revision int64
	Values   Settings
}

// SharedSettings returns a grid's settings. Those of another grid count as none, so that a copy of the
// database does not post to the original's webhook.
func (c *Cluster) SharedSettings(ctx context.Context, grid GridID) (SharedSettings, error) {
	var (
		shared SharedSettings
		owner  GridID
		sealed []byte
	)
	err := c.First().Pool.QueryRow(ctx, `SELECT grid_id, revision, sealed FROM seatgrid.settings`).Scan(&owner, &shared.Revision, &sealed)
	if err != nil || owner != grid {
		return SharedSettings{}, c.First().wrap(err)
	}
	shared.Values, err = c.unseal(grid, sealed)
	return shared, err
}

// ShareSettings stores a grid's settings, unless it has that revision or a later one, or has lost the source.
func (c *Cluster) ShareSettings(ctx context.Context, grid GridID, shared SharedSettings) error {
	_, err := c.First().Pool.Exec(ctx, `
		UPDATE seatgrid.settings SET grid_id = $1, revision = $2, sealed = $3
		WHERE (grid_id <> $1 OR revision < $2) AND $1 = (SELECT grid_id FROM seatgrid.grid_claim)`,
		grid, shared.Revision, c.seal(grid, shared.Values))
	return c.First().wrap(err)
}

func (c *Cluster) seal(grid GridID, settings Settings) []byte {
	plain, _ := json.Marshal(settings) // a map of strings always encodes
	return c.settingsCipher(grid).Seal(nil, nil, plain, nil)
}

func (c *Cluster) unseal(grid GridID, sealed []byte) (settings Settings, err error) {
	plain, err := c.settingsCipher(grid).Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, fmt.Errorf("%s holds damaged settings: %w", c.First().Name, err)
	}
	err = json.Unmarshal(plain, &settings)
	return settings, err
}

func (c *Cluster) settingsCipher(grid GridID) cipher.AEAD {
	block, err := aes.NewCipher(c.GridKey(grid, "settings"))
	if err != nil {
		panic(err) // only for a key of another length
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		panic(err) // only for a cipher other than AES
	}
	return aead
}
