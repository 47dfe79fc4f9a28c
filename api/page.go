package api

import (
	"bytes"
	"embed"
	"fmt"
	"net/http"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/gin-gonic/gin"
	"github.com/klauspost/compress/gzhttp"
)

//go:embed web
var web embed.FS

// pagePolicy lets the page talk to its own node alone. Trusted types make the browser refuse to
// parse any string as markup, so text from a feed stays text even if a script slips.
const pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

func (s *Server) pageRoutes() []route {
	return []route{
		{method: http.MethodGet, path: "/", handle: func(c *gin.Context) error { return sendPageFile(c, "/index.html") }},
		{method: http.MethodGet, path: "/assets/*file", handle: func(c *gin.Context) error { return sendPageFile(c, c.Param("file")) }},
	}
}

func sendPageFile(c *gin.Context, name string) error {
	content, err := web.ReadFile("web" + name)
	if err != nil {
		return problem(http.StatusNotFound, "no_such_call", "the web page has no such file; it starts at /")
	}
	c.Header("Content-Security-Policy", pagePolicy)
	c.Header("X-Content-Type-Options", "nosniff")
	c.Header("Referrer-Policy", "no-referrer")
	// Names carry no version, so a browser asks each time. The tag is weak to hold for every encoding.
	c.Header("Cache-Control", "no-cache")
	c.Header("ETag", fmt.Sprintf(`W/"%x"`, xxhash.Sum64(content)))
	gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	})).ServeHTTP(c.Writer, c.Request)
	return nil
}
