package umbridge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// A request has the fields of any POST. The indices are nil if they are missing.
type request struct {
	Name   string   `json:"name"`
	Input  []vector `json:"input"`
	InWrt  *int     `json:"inWrt"`
	OutWrt *int     `json:"outWrt"`
	Sens   vector   `json:"sens"`
	Vec    vector   `json:"vec"`
}

// A vector is a list of finite numbers. A plain slice would read null, which clients write for NaN, as 0.
type vector []float64

// UnmarshalJSON implements [json.Unmarshaler], whose caller has checked the syntax.
func (v *vector) UnmarshalJSON(text []byte) error {
	list, ok := bytes.CutPrefix(text, []byte("["))
	if !ok {
		return fmt.Errorf("%.20s stands where a list of numbers should", text)
	}
	list = bytes.TrimSpace(list[:len(list)-1])
	*v = make(vector, 0, bytes.Count(list, []byte(","))+1)
	if len(list) == 0 {
		return nil
	}
	for item := range bytes.SplitSeq(list, []byte(",")) {
		number, err := strconv.ParseFloat(string(bytes.TrimSpace(item)), 64)
		if err != nil {
			return fmt.Errorf("%.20s stands where a finite number should", bytes.TrimSpace(item))
		}
		*v = append(*v, number)
	}
	return nil
}

type answer[T any] struct {
	Output T `json:"output"`
}

// A failure is the protocol's form of an error.
type failure struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	status  int
}

// The kinds of failure. The first four are the protocol's own.
var (
	invalidInput       = failure{Type: "InvalidInput", status: http.StatusBadRequest}
	unsupportedFeature = failure{Type: "UnsupportedFeature", status: http.StatusBadRequest}
	modelNotFound      = failure{Type: "ModelNotFound", status: http.StatusBadRequest}
	invalidOutput      = failure{Type: "InvalidOutput", status: http.StatusInternalServerError}
	tooLarge           = failure{Type: "InvalidInput", status: http.StatusRequestEntityTooLarge}
	notFound           = failure{Type: "UnsupportedFeature", status: http.StatusNotFound}
	forbidden          = failure{Type: "Forbidden", status: http.StatusForbidden}
	busy               = failure{Type: "Busy", status: http.StatusServiceUnavailable}
)

func (f failure) Error() string { return f.Message }

func (f failure) errorf(format string, args ...any) error {
	f.Message = fmt.Sprintf(format, args...)
	return f
}

// respond returns the answer to a request of the protocol.
func (m *Model) respond(w http.ResponseWriter, r *http.Request, maxBytes int64) (any, error) {
	if r.URL.Path == "/Info" {
		return map[string]any{"protocolVersion": json.Number("1.0"), "models": []string{Forward, Checked}}, nil
	}
	if r.Method != http.MethodPost {
		return nil, notFound.errorf("only / and /Info take a %.20s; the protocol's other requests are POSTs", r.Method)
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBytes))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, tooLarge.errorf("the request has over %d bytes, which is more than this model can need", maxBytes)
	}
	var parsed request
	if err == nil {
		err = json.Unmarshal(body, &parsed)
	}
	if err != nil {
		return nil, invalidInput.errorf("the request cannot be read as JSON of the protocol: %v", err)
	}
	return m.answer(r.Context(), r.URL.Path, &parsed)
}

// features has the method of each way to run a model. None gives second derivatives.
var features = map[string]method{
	"Evaluate": (*Model).evaluate, "Gradient": (*Model).gradient, "ApplyJacobian": (*Model).applyJacobian,
	"ApplyHessian": nil,
}

func (m *Model) answer(ctx context.Context, path string, r *request) (any, error) {
	if m.Outputs[r.Name] == nil {
		return nil, modelNotFound.errorf("no model has the name %.40q; use %q or %q", r.Name, Forward, Checked)
	}
	switch path {
	case "/InputSizes":
		return map[string]any{"inputSizes": sizes(m.Inputs)}, nil
	case "/OutputSizes":
		return map[string]any{"outputSizes": sizes(m.Outputs[r.Name])}, nil
	case "/ModelInfo":
		support := map[string]bool{}
		for feature := range features {
			support[feature] = m.supports(r.Name, feature)
		}
		return map[string]any{"support": support}, nil
	}
	feature := strings.TrimPrefix(path, "/")
	f, known := features[feature]
	if !known {
		return nil, notFound.errorf("%.40q is not among the requests that this server takes", path)
	}
	if !m.supports(r.Name, feature) {
		return nil, unsupportedFeature.errorf("the model %q does not support %s", r.Name, feature)
	}
	return m.run(ctx, f, r)
}

var jsonType = []string{"application/json"}

// reply writes an answer, or else the error.
func reply(w http.ResponseWriter, answer any, err error) {
	w.Header()["Content-Type"] = jsonType
	var body []byte
	if err == nil {
		body, err = json.Marshal(answer)
	}
	if err != nil {
		f, ok := errors.AsType[failure](err)
		if !ok {
			f = invalidOutput
			f.Message = err.Error()
		}
		w.WriteHeader(f.status)
		body, _ = json.Marshal(map[string]failure{"error": f}) // text always has a JSON form
	}
	_, _ = w.Write(body) // a client that has left needs no answer
}
