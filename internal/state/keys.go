package state

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/source"
)

const maxKeyName = 100

// Role says which calls an API key may make.
type Role string

// RoleMonitor only reads metrics and status. RoleControl changes runs. RoleOps may call everything.
const (
	RoleGate    Role = "gate"
	RoleSales   Role = "sales"
	RoleMonitor Role = "monitor"
	RoleControl Role = "control"
	RoleOps     Role = "ops"
)

// KeyHash is all that is stored of a key's secret.
type KeyHash [sha256.Size]byte

// HashKey hashes a secret. Secrets are long and random, so a fast hash is enough.
func HashKey(secret string) KeyHash { return sha256.Sum256([]byte(secret)) }

// Key is an API key, without its secret.
type Key struct {
	Name      string
	Role      Role
	Hash      KeyHash
	CreatedAt time.Time
	RevokedAt *time.Time
}

// AddKey creates a key and returns its secret, which cannot be read again. A revoked key's name is free.
func (r Registry) AddKey(ctx context.Context, name string, role Role) (string, error) {
	if role != RoleGate && role != RoleSales && role != RoleMonitor && role != RoleControl && role != RoleOps {
		return "", fmt.Errorf("there is no role %q; use monitor, gate, sales, control or ops", role)
	}
	name = strings.TrimSpace(name)
	if name == "" || utf8.RuneCountInString(name) > maxKeyName || strings.ContainsFunc(name, unicode.IsControl) {
		return "", fmt.Errorf("a key's name needs 1 to %d printable characters", maxKeyName)
	}
	secret := "sg_" + rand.Text()
	hash := HashKey(secret)
	_, err := r.first.ExecReplicated(ctx, `INSERT INTO seatgrid.keys (hash, name, role) VALUES ($1, $2, $3)`, hash[:], name, role)
	if source.SQLState(err) == pgerrcode.UniqueViolation {
		return "", fmt.Errorf("a key named %q exists; choose another name, or revoke it first", name)
	}
	if err != nil {
		return "", r.first.Wrap(err)
	}
	return secret, nil
}

// Keys returns every key, revoked ones too, oldest first.
func (r Registry) Keys(ctx context.Context) ([]Key, error) {
	rows, _ := r.first.Pool.Query(ctx, `SELECT name, role, hash, created_at, revoked_at FROM seatgrid.keys ORDER BY created_at, name`)
	keys, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (key Key, err error) {
		var hash []byte
		err = row.Scan(&key.Name, &key.Role, &hash, &key.CreatedAt, &key.RevokedAt)
		copy(key.Hash[:], hash)
		return key, err
	})
	return keys, r.first.Wrap(err)
}

// RevokeKey ends the key of that name. It is safe to repeat.
func (r Registry) RevokeKey(ctx context.Context, name string) error {
	tag, err := r.first.ExecReplicated(ctx, `UPDATE seatgrid.keys SET revoked_at = coalesce(revoked_at, now()) WHERE name = $1`, strings.TrimSpace(name))
	if err == nil && tag.RowsAffected() == 0 {
		return fmt.Errorf("there is no key named %q; `seatgrid keys list` shows them", name)
	}
	return r.first.Wrap(err)
}
