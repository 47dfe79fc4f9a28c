// Package wire holds the bodies of the HTTP API's requests and replies as Go types. The server, the
// nodes' status and verify code, the commands and the Go client all use these, so a field is declared
// once, in api/openapi.yaml. The package imports only the standard library.
//
// To add a field or a type, edit the schemas of api/openapi.yaml and run `go generate ./api/wire`.
//
//   - types.gen.go is generated, and has one type for each schema.
//   - codegen.mod pins the generator, codegen.yaml configures it, and overlay.yaml adds what only Go
//     needs to know.
//   - wire.go has the identifier types and the few methods.
package wire

//go:generate go tool -modfile=codegen.mod oapi-codegen -config codegen.yaml ../openapi.yaml
