package umbridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/valyala/fasthttp"
	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/surrogate"
	"fnmflow/fnm"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var page = "<!DOCTYPE html>" + strings.Repeat("0123456789", 1<<20)

type object = map[string]any

// A client talks to a server of its own, on loopback.
type client struct {
	testing.TB
	*http.Client
	url   string
	model *fnm.Model
	stop  func() error
}

func start(tb testing.TB, kind string) client {
	e := must(surrogate.Load([]string{"../../fnm/testdata/v1/" + kind + ".arrow"}, false))
	server := Server{Model: must(Open(e, 2)), Names: []string{"models.example"}}
	server.Page = func() ([]byte, error) { return []byte(page), nil }
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	ctx, cancel := context.WithCancel(tb.Context())
	stopped := make(chan error)
	go func() { stopped <- server.Serve(ctx, listener) }()
	c := client{
		TB: tb, Client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}},
		url: "http://" + listener.Addr().String(), model: e.Members[0].Model,
		stop: sync.OnceValue(func() error { cancel(); return <-stopped }),
	}
	tb.Cleanup(func() {
		c.CloseIdleConnections()
		if err := c.stop(); err != nil {
			tb.Error(err)
		}
		server.Model.Close()
	})
	return c
}

// send posts a body with no content type, as some clients do, or gets the path if the body is empty.
func (c client) send(path, body string, headers ...string) (status int, text string) {
	r := must(http.NewRequest(http.MethodPost, c.url+path, strings.NewReader(body)))
	if body == "" {
		r.Method = http.MethodGet
	}
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	r.Host = r.Header.Get("Host")
	response := must(c.Do(r))
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func call[T any](c client, path string, request object) T {
	status, text := c.send(path, string(must(json.Marshal(request))))
	var a struct{ Output T }
	if err := json.Unmarshal([]byte(text), &a); err != nil || status != http.StatusOK {
		c.Fatalf("%s gives %d %s", path, status, text)
	}
	return a.Output
}

// at returns the inputs at a share of each value's range.
func (c client) at(share float64) (input [][]float64) {
	for i := range c.model.Inputs {
		least, greatest := c.model.Range(i)
		floats.Scale(1-share, least)
		floats.AddScaled(least, share, greatest)
		input = append(input, least)
	}
	return input
}

func (c client) evaluate(name string, input [][]float64) [][]float64 {
	return call[[][]float64](c, "/Evaluate", object{"name": name, "input": input, "config": object{}})
}

func TestAnswersAreThePredictorsForEveryKind(t *testing.T) {
	for _, kind := range []string{"fourier", "two-grids", "gp", "mlp", "mean", "polynomial", "leray-schauder"} {
		c := start(t, kind)
		p, want := must(c.model.NewPredictor(fnm.Options{Threads: 1})), quantity.NewSamples(c.model.Outputs)
		if err := p.Predict(want, c.at(0.4)); err != nil {
			t.Fatal(err)
		}
		p.Close()
		got := c.evaluate(Forward, c.at(0.4))
		if !expect.AllNear(slices.Concat(got[:len(want)]...), slices.Concat(want...), 1e-12) {
			t.Errorf("%s gives %v, want %v", kind, got, want)
		}
		var lengths []int
		for _, values := range got {
			lengths = append(lengths, len(values))
		}
		_, text := c.send("/OutputSizes", `{"name":"forward","config":{}}`)
		if text != fmt.Sprintf(`{"outputSizes":%s}`, must(json.Marshal(lengths))) {
			t.Errorf("%s declares %s, and gives %v", kind, text, lengths)
		}
	}
}

func TestTheServerDescribesItself(t *testing.T) {
	c := start(t, "mlp")
	for _, test := range [][3]string{
		{"/Info", "", `{"models":["forward","checked"],"protocolVersion":1.0}`},
		{"/InputSizes", `{"name":"forward"}`, fmt.Sprintf(`{"inputSizes":[%d]}`, c.model.Inputs[0].Size())},
		{"/ModelInfo", `{"name":"forward"}`,
			`{"support":{"ApplyHessian":false,"ApplyJacobian":true,"Evaluate":true,"Gradient":true}}`},
		{"/ModelInfo", `{"name":"checked"}`,
			`{"support":{"ApplyHessian":false,"ApplyJacobian":false,"Evaluate":true,"Gradient":false}}`},
	} {
		if status, text := c.send(test[0], test[1]); status != http.StatusOK || text != test[2] {
			t.Errorf("%s gives %d %s, want %s", test[0], status, text, test[2])
		}
	}
}

func TestTheCheckedModelFlagsAFarPoint(t *testing.T) {
	c := start(t, "mlp")
	near, far := c.evaluate(Checked, c.at(0.5)), c.evaluate(Checked, c.at(3))
	if last := len(near) - 1; near[last][0] != 0 || !(far[last][0] > 1) {
		t.Errorf("outside_range is %v in the middle and %v far away", near[last], far[last])
	}
	if want := c.evaluate(Forward, c.at(0.5)); !slices.Equal(near[0], want[0]) {
		t.Errorf("the checked model gives %v, and the forward one %v", near[0], want[0])
	}
}

func TestDerivativesMatchFiniteDifferences(t *testing.T) {
	const step = 0.005
	for _, kind := range []string{"fourier", "gp", "mlp"} {
		c := start(t, kind)
		x, ahead, behind := c.at(0.4), c.at(0.4), c.at(0.4)
		vec := floats.SubTo(c.at(0)[0], c.at(1)[0], c.at(0)[0])
		floats.AddScaled(ahead[0], step, vec)
		floats.AddScaled(behind[0], -step, vec)
		before := c.evaluate(Forward, behind)
		for out, slopes := range c.evaluate(Forward, ahead) {
			floats.Sub(slopes, before[out])
			floats.Scale(0.5/step, slopes)
			request := object{"name": Forward, "input": x, "inWrt": 0, "outWrt": out, "sens": slopes, "vec": vec}
			got, want := floats.Dot(call[[]float64](c, "/Gradient", request), vec), floats.Dot(slopes, slopes)
			if !expect.NearRelative(got, want, 5e-3) {
				t.Errorf("%s, output %d: sens·J·vec is %v, want %v", kind, out, got, want)
			}
			product := call[[]float64](c, "/ApplyJacobian", request)
			if !expect.AllNear(product, slopes, 5e-3*math.Sqrt(want)) {
				t.Errorf("%s, output %d: J·vec is %v, want %v", kind, out, product, slopes)
			}
		}
	}
}

func TestBadRequestsGetTheProtocolsErrors(t *testing.T) {
	c := start(t, "mlp")
	input := string(must(json.Marshal(c.at(0.5))))
	with := func(rest string) string { return `{"name":"forward","input":` + rest + "}" }
	_, rest, _ := strings.Cut(input, ",")
	first := func(value string) string { return with("[[" + value + "," + rest) }
	for _, test := range []struct{ path, body, want string }{
		{"/Evaluate", `{"name":"other"}`, "400 ModelNotFound"},
		{"/ModelInfo", `{}`, "400 ModelNotFound"},
		{"/Evaluate", `{"name":"forward"`, "400 InvalidInput"},
		{"/Evaluate", `[1]`, "400 InvalidInput"},
		{"/Evaluate", with(input) + "{}", "400 InvalidInput"},
		{"/Evaluate", with(input) + "x", "400 InvalidInput"},
		{"/Evaluate", with(input + `,"config":` + strings.Repeat("[", 50000)), "400 InvalidInput"},
		{"/Evaluate", with("[]"), "400 InvalidInput"},
		{"/Evaluate", with("[[]]"), "400 InvalidInput"},
		{"/Evaluate", with("[null]"), "400 InvalidInput"},
		{"/Evaluate", with("[1,2]"), "400 InvalidInput"},
		{"/Evaluate", with("[" + input + "]"), "400 InvalidInput"},
		{"/Evaluate", first("1,2"), "400 InvalidInput"},
		{"/Evaluate", first("null"), "400 InvalidInput"},
		{"/Evaluate", first("NaN"), "400 InvalidInput"},
		{"/Evaluate", first(`"1"`), "400 InvalidInput"},
		{"/Evaluate", first("1e999"), "400 InvalidInput"},
		{"/Evaluate", first("1e300"), "500 InvalidOutput"},
		{"/Evaluate", first(strings.Repeat(" ", 200*spareBytes) + "1"), "413 InvalidInput"},
		{"/Gradient", with(input + `,"sens":[1]`), "400 InvalidInput"},
		{"/Gradient", with(input + `,"inWrt":0,"outWrt":0,"sens":[]`), "400 InvalidInput"},
		{"/Gradient", with(input + `,"inWrt":-1,"outWrt":0`), "400 InvalidInput"},
		{"/Gradient", with(input + `,"inWrt":0.5,"outWrt":0`), "400 InvalidInput"},
		{"/ApplyJacobian", with(input + `,"inWrt":0,"outWrt":9`), "400 InvalidInput"},
		{"/ApplyJacobian", with(input + `,"inWrt":0,"outWrt":0`), "400 InvalidInput"},
		{"/ApplyHessian", with(input), "400 UnsupportedFeature"},
		{"/Gradient", `{"name":"checked"}`, "400 UnsupportedFeature"},
		{"/EvaluateShMem", with(input), "404 UnsupportedFeature"},
		{"/Evaluate", "", "404 UnsupportedFeature"},
	} {
		status, text := c.send(test.path, test.body)
		var got struct{ Error failure }
		err := json.Unmarshal([]byte(text), &got)
		if err != nil || fmt.Sprint(status, " ", got.Error.Type) != test.want || got.Error.Message == "" {
			t.Errorf("%s of %.90s gives %d %s, want %s", test.path, test.body, status, text, test.want)
		}
	}
	c.evaluate(Forward, c.at(0.5))
}

func TestOtherSitesAreRefused(t *testing.T) {
	c := start(t, "mean")
	for _, test := range []struct {
		header, value string
		want          int
	}{
		{"Host", "LocalHost:80", 200}, {"Host", "[::1]:4242", 200}, {"Host", "models.example", 200},
		{"Host", "other.example", 403}, {"Host", "localhost.other.example", 403}, {"Host", "192.0.2.1", 403},
		{"Origin", c.url, 200}, {"Origin", "http://other.example", 403}, {"Origin", "null", 403},
		{"Origin", "http://127.0.0.1:1", 403},
	} {
		for _, path := range []string{"/", "/Info"} {
			if status, text := c.send(path, "", test.header, test.value); status != test.want {
				t.Errorf("%s with %s %s gives %d %.200s", path, test.header, test.value, status, text)
			}
		}
	}
	for host, allowed := range map[string]bool{"192.0.2.1": true, "other.example": false} {
		var r fasthttp.Request
		r.SetHost(host)
		err := Server{}.checkSite(&r, false)
		if allowed != (err == nil) {
			t.Errorf("beyond loopback, the host %s gives %v", host, err)
		}
	}
}

// The page is larger than a socket's buffer, and the request comes in chunks.
func TestLongMessagesArriveWhole(t *testing.T) {
	c := start(t, "mean")
	if _, text := c.send("/", ""); text != page {
		t.Errorf("the page has %d bytes, want %d", len(text), len(page))
	}
	spaces := strings.NewReader(strings.Repeat(" ", spareBytes/2))
	body := io.MultiReader(spaces, strings.NewReader(`{"name":"forward"}`))
	response := must(c.Post(c.url+"/InputSizes", "multipart/form-data; boundary=x", body))
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Errorf("a request in chunks gives %s", response.Status)
	}
}

func TestAStoppingServerFinishesItsRequests(t *testing.T) {
	c := start(t, "mean")
	connection := must(net.Dial("tcp", strings.TrimPrefix(c.url, "http://")))
	defer connection.Close()
	const body, proceed = `{"name":"forward"}`, "HTTP/1.1 100 Continue\r\n\r\n"
	fmt.Fprintf(connection, "POST /InputSizes HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"+
		"Content-Length: %d\r\n\r\n", len(body))
	must(io.ReadFull(connection, make([]byte, len(proceed))))
	go c.stop() //nolint:errcheck // the cleanup checks it
	for listening := true; listening; {
		_, err := c.Get(c.url + "/Info")
		listening = err == nil
	}
	fmt.Fprint(connection, body)
	if text := must(io.ReadAll(connection)); !strings.Contains(string(text), "inputSizes") {
		t.Errorf("the request under way got %q", text)
	}
}

func TestARequestDoesNotWaitForever(t *testing.T) {
	_, err := (&Model{}).acquire(0)
	if f, _ := errors.AsType[failure](err); f.status != http.StatusServiceUnavailable {
		t.Errorf("with no idle surrogate, got %v", err)
	}
}

// crowd has 64 clients send so many requests in all, each for a point of its own, and checks every answer.
func (c client) crowd(requests int) {
	const clients = 64
	var group sync.WaitGroup
	for i := range clients {
		body := string(must(json.Marshal(object{"name": Forward, "input": c.at(float64(i) / clients)})))
		_, want := c.send("/Evaluate", body)
		group.Go(func() {
			for range (requests + i) / clients {
				if status, got := c.send("/Evaluate", body); status != http.StatusOK || got != want {
					c.Errorf("client %d got %d %s, and alone %s", i, status, got, want)
					return
				}
			}
		})
	}
	group.Wait()
}

func TestClientsDoNotDisturbEachOther(t *testing.T) { start(t, "fourier").crowd(640) }

// BenchmarkClients counts the clients' work too. With -benchtime 60s, the live heap shows whether memory stays flat.
func BenchmarkClients(b *testing.B) {
	c := start(b, "mlp")
	b.ResetTimer()
	c.crowd(b.N)
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "requests/s")
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapAlloc)/1e6, "live-MB")
}
