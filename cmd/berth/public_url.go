package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"
)

// plainPath needs no escaping in a URL, an attribute or a cookie.
var plainPath = regexp.MustCompile(`^(/[\w.~-]+)+$`)

// locate settles --public-url and --base-path against each other. Neither result ends in a slash, and the URL, if any, ends in the path.
func locate(publicURL, basePath string) (string, string, error) {
	publicURL, basePath = strings.TrimRight(publicURL, "/"), strings.TrimRight(basePath, "/")
	if publicURL != "" {
		u, err := url.Parse(publicURL)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || !strings.EqualFold(publicURL, u.Scheme+"://"+u.Host+u.Path) {
			return "", "", errors.New("--public-url takes a scheme, a host and at most a path, such as https://example.com/berth")
		}
		if u.Path != "" && basePath != "" && u.Path != basePath {
			return "", "", fmt.Errorf("--public-url has the path %s, and --base-path is %s; give only one", u.Path, basePath)
		}
		basePath = cmp.Or(basePath, u.Path)
		publicURL = u.Scheme + "://" + u.Host + basePath
	}
	if basePath != "" && (!plainPath.MatchString(basePath) || path.Clean(basePath) != basePath) {
		return "", "", fmt.Errorf("%q cannot be a base path; write one such as /tools/berth", basePath)
	}
	return publicURL, basePath, nil
}
