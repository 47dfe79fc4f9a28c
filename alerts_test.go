package seatgrid

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryAlertFires(t *testing.T) {
	rules, err := os.ReadFile("deploy/alerts.yml")
	require.NoError(t, err)
	tests, err := os.ReadFile("deploy/alerts_test.yml")
	require.NoError(t, err)
	for _, match := range regexp.MustCompile(`- alert: (\w+)`).FindAllSubmatch(rules, -1) {
		assert.Regexp(t, `alertname="`+string(match[1])+`"`, string(tests), "deploy/alerts_test.yml needs a test of this alert")
	}

	if _, err := exec.LookPath("promtool"); err != nil {
		t.Skip("promtool is not on PATH; .ci/run gets it from Debian's package prometheus")
	}
	output, err := exec.CommandContext(t.Context(), "promtool", "test", "rules", "deploy/alerts_test.yml").CombinedOutput()
	require.NoError(t, err, "%s", output)
}
