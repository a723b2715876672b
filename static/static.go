// Package static embeds the styles, scripts and icon. lib/ has htmx and idiomorph as published, with their licences.
package static

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"sync"
)

// Files are served under Prefix.
//
//go:embed *.css *.js *.svg lib
var Files embed.FS

// Prefix is the path that Files are served under.
const Prefix = "/static/"

var urls sync.Map

// URL changes with the file's content, so that browsers may keep it for good.
func URL(name string) string {
	if url, ok := urls.Load(name); ok {
		return url.(string)
	}
	content, _ := Files.ReadFile(name) // A wrong name is a 404, on which the browser tests fail.
	digest := sha256.Sum256(content)
	url := fmt.Sprintf("%s%s?v=%x", Prefix, name, digest[:6])
	urls.Store(name, url)
	return url
}
