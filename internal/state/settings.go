package state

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
func (r Registry) SharedSettings(ctx context.Context, grid GridID) (SharedSettings, error) {
	var (
		shared SharedSettings
		owner  GridID
		sealed []byte
	)
	err := r.first.Pool.QueryRow(ctx, `SELECT grid_id, revision, sealed FROM seatgrid.settings`).Scan(&owner, &shared.Revision, &sealed)
	if err != nil || owner != grid {
		return SharedSettings{}, r.first.Wrap(err)
	}
	shared.Values, err = r.unseal(grid, sealed)
	return shared, err
}

// ShareSettings stores a grid's settings. It does nothing if that revision or a later one is stored, or if
// another grid has claimed the first source.
func (r Registry) ShareSettings(ctx context.Context, grid GridID, shared SharedSettings) error {
	_, err := r.first.Pool.Exec(ctx, `
		UPDATE seatgrid.settings SET grid_id = $1, revision = $2, sealed = $3
		WHERE (grid_id <> $1 OR revision < $2) AND $1 = (SELECT grid_id FROM seatgrid.grid_claim)`,
		grid, shared.Revision, r.seal(grid, shared.Values))
	return r.first.Wrap(err)
}

// seal encrypts settings, because they include the webhook's secret.
func (r Registry) seal(grid GridID, settings Settings) []byte {
	plain, _ := json.Marshal(settings) // a map of strings always encodes
	return r.settingsCipher(grid).Seal(nil, nil, plain, nil)
}

func (r Registry) unseal(grid GridID, sealed []byte) (settings Settings, err error) {
	plain, err := r.settingsCipher(grid).Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, fmt.Errorf("%s holds damaged settings: %w", r.first.Name, err)
	}
	err = json.Unmarshal(plain, &settings)
	return settings, err
}

func (r Registry) settingsCipher(grid GridID) cipher.AEAD {
	block, err := aes.NewCipher(r.GridKey(grid, "settings"))
	if err != nil {
		panic(err) // only for a key of another length
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		panic(err) // only for a cipher other than AES
	}
	return aead
}
