package limit_test

import (
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api/limit"
	"github.com/seatgrid/seatgrid/internal/rail"
)

func requireWait(t *testing.T, want time.Duration, err error) {
	t.Helper()
	var exceeded *limit.ExceededError
	require.ErrorAs(t, err, &exceeded)
	assert.Equal(t, want, exceeded.Wait)
}

func TestAnOrderIsChargedToAllItsPassengersOrNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter, rates := limit.NewLimiter(), &limit.Rates{PassengerLimit: 1}
		order := func(passengers ...rail.DocumentHash) error { return limiter.ChargePassengers(rates, passengers) }
		first, second := rail.DocumentHash{1}, rail.DocumentHash{2}
		require.NoError(t, order(first))
		requireWait(t, time.Minute, order(first, second))
		require.NoError(t, order(second))
		time.Sleep(time.Minute)
		require.NoError(t, order(first, second))
	})
}

func TestWhatSlipsThroughOnTwoNodesLengthensTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		here, there, rates := limit.NewLimiter(), limit.NewLimiter(), &limit.Rates{KeyLimit: 1}
		key := [32]byte{1}
		require.NoError(t, here.ChargeKey(rates, key))
		require.NoError(t, there.ChargeKey(rates, key))
		here.ApplyRemote(there.TakeUnsent())
		assert.Nil(t, there.TakeUnsent())
		requireWait(t, 2*time.Second, here.ChargeKey(rates, key))
	})
}

func TestAnIPv6NetworkIsOneClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter, rates := limit.NewLimiter(), &limit.Rates{AddressLimit: 1}
		query := func(address string) error { return limiter.ChargeAddress(rates, netip.MustParseAddr(address)) }
		for _, address := range []string{"2001:db8::1", "2001:db8:0:1::1", "192.0.2.1", "192.0.2.2"} {
			require.NoError(t, query(address), address)
		}
		requireWait(t, time.Second, query("2001:db8::2"))
	})
}
