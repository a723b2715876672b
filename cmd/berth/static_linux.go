//go:build berth_static

// A static binary cannot load the C library's resolver. The tag netgo would do the same, but compile every dependency again.

//go:debug netdns=go

package main
