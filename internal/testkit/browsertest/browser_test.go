package browsertest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// browser is one tab of a Chromium of its own.
type browser struct {
	t   testing.TB
	ctx context.Context
}

// newBrowser starts a browser that prefers a language and is far from the railway's time zone.
// An exception in the page fails the test, and with it any attempt to parse a string as markup.
func newBrowser(t testing.TB, language string) *browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("the web page's tests need a chromium on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1200, 900), chromedp.Env("TZ=America/Denver"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("accept-lang", language),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stop := chromedp.NewContext(allocator)
	t.Cleanup(stopAllocator)
	require.NoError(t, chromedp.Do(ctx))
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err == nil && (message.Type == chromedp.ConsoleException || strings.Contains(message.Text, "Content Security Policy")) {
				t.Errorf("in the page: %s", message.Text)
			}
		}
	}()
	b := &browser{t, ctx}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the page said: %.2000q", b.value(t, "document.body.innerText"))
		}
		stop()
		<-done
	})
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testcluster.Patience)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

func (b *browser) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`document.querySelector(%q)?.closest('[aria-busy]') === null`, selector), "true")
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// press types into whatever has the focus.
func (b *browser) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

func (b *browser) focus(selector string) {
	b.t.Helper()
	b.do(chromedp.Focus(chromedp.CSS(selector)))
}

// value returns a JavaScript expression's value, as text.
func (b *browser) value(t require.TestingT, expression string) string {
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(t, err, expression)
	return text
}

func (b *browser) await(expression, want string) {
	b.t.Helper()
	testcluster.Await(b.t, func(t *assert.CollectT) { assert.Equal(t, want, b.value(t, expression), expression) })
}

// awaitText waits until the elements that a selector matches say exactly these things.
func (b *browser) awaitText(selector string, want ...string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent).join('|')`, selector), strings.Join(want, "|"))
}

func (b *browser) awaitFocus(selector string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`document.activeElement.matches(%q)`, selector), "true")
}

// requireNotKept requires a secret to be in no address that the page has used, and in no storage.
func (b *browser) requireNotKept(secret string) {
	b.t.Helper()
	require.NotEmpty(b.t, secret)
	require.NotContains(b.t, b.value(b.t, `JSON.stringify([
		navigation.entries().map(e => e.url), performance.getEntriesByType('resource').map(e => e.name),
		sessionStorage, localStorage, document.cookie, history.state])`), secret)
}
