package rpc

import (
	"context"
	"encoding/json"
	"fmt"
)

// Caller can call any node of the cluster. *grid.Grid is one.
type Caller interface {
	Call(ctx context.Context, to Address, method Method, request []byte) ([]byte, error)
}

// CallJSON calls a method whose request and reply are JSON. Name the reply's type in the call:
//
//	reply, err := rpc.CallJSON[surveyReply](ctx, g, node, rpc.MethodSurvey, request)
func CallJSON[Result, Request any](ctx context.Context, caller Caller, to Address, method Method, request Request) (Result, error) {
	var result Result
	payload, err := json.Marshal(request)
	if err != nil {
		return result, err
	}
	reply, err := caller.Call(ctx, to, method, payload)
	if err != nil {
		return result, err
	}
	err = json.Unmarshal(reply, &result)
	return result, err
}

// JSONHandler makes the Handler that answers CallJSON.
func JSONHandler[Request, Result any](serve func(context.Context, Request) (Result, error)) Handler {
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		var request Request
		if err := json.Unmarshal(payload, &request); err != nil {
			return nil, fmt.Errorf("malformed request: %w", err)
		}
		result, err := serve(ctx, request)
		if err != nil {
			return nil, err
		}
		return json.Marshal(result)
	}
}
