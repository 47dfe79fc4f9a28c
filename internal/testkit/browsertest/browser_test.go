package browsertest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// browser is a tab with storage and a history of its own.
type browser struct {
	t   testing.TB
	ctx context.Context
}

// chromium is the process that all tests share. It ends with the tests' own.
var chromium = sync.OnceValues(func() (context.Context, error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.Env("TZ=America/Denver"), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	var allocator context.Context
	allocator, stopChromium = chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ := chromedp.NewContext(allocator) // it is cancelled with the allocator
	return ctx, chromedp.Do(ctx)
})

var stopChromium = func() {}

func skipWithoutChromium(t testing.TB) {
	if _, err := exec.LookPath("chromium"); err != nil {
		t.Skip("the web page's tests need a chromium on PATH")
	}
}

// newBrowser opens a tab that prefers a language and is far from the railway's time zone.
// An exception in the page fails the test, and with it any attempt to parse a string as markup.
func newBrowser(t testing.TB, language string) *browser {
	t.Helper()
	skipWithoutChromium(t)
	shared, err := chromium()
	require.NoError(t, err)
	ctx, stop := chromedp.NewContext(shared, chromedp.WithNewBrowserContext())
	require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(wide, 900),
		command(emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: "Chromium", AcceptLanguage: language})))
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

// The widths of a desk's screen and of a phone's.
const wide, narrow = 1200, 360

// command makes a step of one call of the DevTools protocol.
func command[P, R any](method cdp.Command[P, R], parameters P) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, method, parameters)
		return err
	})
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

// pointAt waits until an element can be pressed, and returns its middle.
func (b *browser) pointAt(selector string) (x, y float64) {
	b.t.Helper()
	testcluster.Await(b.t, func(t *assert.CollectT) {
		_, err := fmt.Sscan(b.value(t, fmt.Sprintf(`(e => {
			if (!e || e.disabled || e.closest('[aria-busy]')) return 'not ready';
			e.scrollIntoView({block: 'center'});
			const box = e.getBoundingClientRect(), x = box.x + box.width / 2, y = box.y + box.height / 2;
			return e.contains(document.elementFromPoint(x, y)) ? x + ' ' + y : 'covered';
		})([...document.querySelectorAll(%q)].find(e => !document.querySelector('dialog') || e.closest('dialog:last-of-type')))`, selector)), &x, &y)
		assert.NoError(t, err, selector)
	})
	return x, y
}

// click presses an element. The pointer comes from elsewhere, as a person's does when they mean another button.
func (b *browser) click(selector string) {
	b.t.Helper()
	x, y := b.pointAt(selector)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 0, 0), chromedp.MouseClickXY(x, y))
}

// choose picks an option of a select by its value.
func (b *browser) choose(selector, value string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`(e => e && (e.value = %q, e.dispatchEvent(new Event('input', {bubbles: true})), e.dispatchEvent(new Event('change')), e.value))
		(document.querySelector(%q))`, value, selector), value)
}

// fill types over what a field holds.
func (b *browser) fill(selector, text string) {
	b.t.Helper()
	b.focus(selector)
	b.value(b.t, "document.activeElement.select()")
	b.press(text)
}

func (b *browser) awaitValue(selector, want string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`document.querySelector(%q)?.value`, selector), want)
}

// press types into whatever has the focus.
func (b *browser) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
	if keys == kb.Escape {
		// Closing the last dialog takes a step back in the history, which would abort a navigation.
		b.await("document.querySelector('dialog:not([open])') === null && Boolean(history.state?.dialog) === Boolean(document.querySelector('dialog'))", "true")
	}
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
