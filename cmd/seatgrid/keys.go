package main

import (
	"context"
	"fmt"
	"time"

	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

// The keys are kept in the first source, so these commands open only that one and work while others are down.
type keysCommand struct {
	Add    keysAddCommand    `cmd:"" help:"Make a key and print it. It cannot be read again."`
	List   keysListCommand   `cmd:"" help:"List the keys."`
	Revoke keysRevokeCommand `cmd:"" help:"End a key, on every node within seconds."`
}

type keysAddCommand struct {
	Name      string     `arg:"" help:"Whose key it is."`
	Role      state.Role `required:"" enum:"gate,sales,monitor,control,ops" help:"gate, sales, monitor, control or ops."`
	databases `embed:""`
}

func (c *keysAddCommand) Run(ctx context.Context) error {
	return c.withOpened(ctx, source.OpenFirst, func(cluster *source.Cluster) error {
		secret, err := state.RegistryOf(cluster).AddKey(ctx, c.Name, c.Role)
		if err != nil {
			return err
		}
		fmt.Println(secret)
		return nil
	})
}

type keysListCommand struct {
	databases `embed:""`
	format    `embed:""`
}

func (c *keysListCommand) Run(ctx context.Context) error {
	type listed struct {
		Name      string     `json:"name"`
		Role      state.Role `json:"role"`
		CreatedAt time.Time  `json:"created_at"`
		RevokedAt *time.Time `json:"revoked_at"`
	}
	return c.withOpened(ctx, source.OpenFirst, func(cluster *source.Cluster) error {
		keys, err := state.RegistryOf(cluster).Keys(ctx)
		if err != nil {
			return err
		}
		list := []listed{}
		rows := [][]string{{"NAME", "ROLE", "CREATED", "REVOKED"}}
		for _, key := range keys {
			revoked := ""
			if key.RevokedAt != nil {
				revoked = key.RevokedAt.Format(time.RFC3339)
			}
			list = append(list, listed{key.Name, key.Role, key.CreatedAt, key.RevokedAt})
			rows = append(rows, []string{key.Name, string(key.Role), key.CreatedAt.Format(time.RFC3339), revoked})
		}
		if c.JSON {
			return printJSON(list)
		}
		printTable(rows)
		return nil
	})
}

type keysRevokeCommand struct {
	Name      string `arg:"" help:"The key's name."`
	databases `embed:""`
}

func (c *keysRevokeCommand) Run(ctx context.Context) error {
	return c.withOpened(ctx, source.OpenFirst, func(cluster *source.Cluster) error {
		return state.RegistryOf(cluster).RevokeKey(ctx, c.Name)
	})
}
