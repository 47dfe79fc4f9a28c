package followed

import "context"

// Wake asks every follower to bring its progress up to date now. The commit waits for no disk or standby.
func (s Store) Wake(ctx context.Context) error {
	first := s.cluster.First()
	_, err := first.Pool.Exec(ctx, `SELECT pg_notify($1, ''), set_config('synchronous_commit', 'off', true)`, WakeChannel)
	return first.Wrap(err)
}
