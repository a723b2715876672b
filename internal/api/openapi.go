package api

import _ "embed"

// OpenAPI describes every route. `make generate` writes it from the types and the table in openapi_test.go.
//
//go:embed openapi.json
var OpenAPI []byte
