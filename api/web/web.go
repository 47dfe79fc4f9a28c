// Package web embeds the web page, and serves its files. The page is plain ES modules and CSS with
// no build step, and it uses only the public HTTP API.
package web

import (
	"bytes"
	"embed"
	"fmt"
	"net/http"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/gzhttp"
)

// Index is the name of the file with which the page starts.
const Index = "index.html"

//go:embed *.html *.css *.js *.svg
var files embed.FS

// contentPolicy lets the page talk to its own node alone. Trusted types make the browser refuse to
// parse any string as markup, so text from a feed stays text even if a script slips.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// ServeFile answers a request with one of the page's files. If there is no file of that name, it
// writes nothing and reports false.
func ServeFile(w http.ResponseWriter, r *http.Request, name string) (found bool) {
	content, err := files.ReadFile(name)
	if err != nil {
		return false
	}
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	// Names carry no version, so a browser asks each time. The tag is weak to hold for every encoding.
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`W/"%x"`, xxhash.Sum64(content)))
	serve := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	})
	gzhttp.GzipHandler(serve).ServeHTTP(w, r)
	return true
}
