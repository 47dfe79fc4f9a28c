package api

import (
	"errors"
	"net/http"
	"net/netip"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/api/limit"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
)

// rateLimited gives a limiter's refusal its status. It returns nil for nil.
func rateLimited(err error) error {
	exceeded, ok := errors.AsType[*limit.ExceededError](err)
	if !ok {
		return err
	}
	p := problem(http.StatusTooManyRequests, "rate_limited", exceeded.Error()+"; wait as Retry-After says")
	p.RetryAfter = exceeded.Wait
	return p
}

func (s *Server) limitKey(key *state.Key) error {
	return rateLimited(s.Limiter.ChargeKey(&s.settings.Load().Rates, key.Hash))
}

func (s *Server) limitPassengers(documents orderdb.Documents) error {
	passengers := make([]rail.DocumentHash, documents.Len())
	for i := range passengers {
		passengers[i] = documents.At(i)
	}
	return rateLimited(s.Limiter.ChargePassengers(&s.settings.Load().Rates, passengers))
}

func (s *Server) limitAddress(c *gin.Context) error {
	rates := &s.settings.Load().Rates
	if rates.AddressLimit <= 0 {
		return nil // before ClientIP, which allocates
	}
	address, _ := netip.ParseAddr(c.ClientIP()) // clients without an address share one allowance
	return rateLimited(s.Limiter.ChargeAddress(rates, address))
}

// trustProxies replaces gin's default, which believes anybody's headers.
func (s *Server) trustProxies() {
	var proxies []string
	for _, prefix := range s.config.TrustedProxy {
		proxies = append(proxies, prefix.String())
	}
	s.engine.RemoteIPHeaders = []string{"X-Forwarded-For"}
	if err := s.engine.SetTrustedProxies(proxies); err != nil {
		panic(err) // they were parsed before
	}
}
