package umbridge

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/valyala/fasthttp"
)

const jsonType = "application/json"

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

// respond appends the answer to a request of the protocol to dst.
func (m *Model) respond(dst []byte, c *fasthttp.RequestCtx) ([]byte, error) {
	path := string(c.Path())
	if path == "/Info" {
		return json.Marshal(map[string]any{"protocolVersion": json.Number("1.0"), "models": []string{Forward, Checked}})
	}
	if !c.IsPost() {
		return nil, notFound.errorf("only / and /Info take a %.20s; the protocol's other requests are POSTs",
			c.Method())
	}
	r, err := parse(c.PostBody())
	if err != nil {
		return nil, err
	}
	if m.Outputs[r.name] == nil {
		return nil, modelNotFound.errorf("no model has the name %.40q; use %q or %q", r.name, Forward, Checked)
	}
	switch path {
	case "/InputSizes":
		return json.Marshal(map[string]any{"inputSizes": sizes(m.Inputs)})
	case "/OutputSizes":
		return json.Marshal(map[string]any{"outputSizes": sizes(m.Outputs[r.name])})
	case "/ModelInfo":
		support := map[string]bool{}
		for feature := range features {
			support[feature] = m.supports(r.name, feature)
		}
		return json.Marshal(map[string]any{"support": support})
	}
	feature := strings.TrimPrefix(path, "/")
	f, known := features[feature]
	if !known {
		return nil, notFound.errorf("%.40q is not among the requests that this server takes", c.Path())
	}
	if !m.supports(r.name, feature) {
		return nil, unsupportedFeature.errorf("the model %q does not support %s", r.name, c.Path()[1:])
	}
	dst, err = m.run(append(dst, `{"output":`...), f, r)
	return append(dst, '}'), err
}

// features has the method of each way to run a model. None gives second derivatives.
var features = map[string]method{
	"Evaluate": (*Model).evaluate, "Gradient": (*Model).gradient, "ApplyJacobian": (*Model).applyJacobian,
	"ApplyHessian": nil,
}

// refuse answers with an error in the protocol's form.
func refuse(c *fasthttp.RequestCtx, err error) {
	f, ok := errors.AsType[failure](err)
	if !ok {
		f = invalidOutput
		f.Message = err.Error()
	}
	body, _ := json.Marshal(map[string]failure{"error": f}) // text always has a JSON form
	c.SetStatusCode(f.status)
	c.SetContentType(jsonType)
	c.SetBody(body)
}
