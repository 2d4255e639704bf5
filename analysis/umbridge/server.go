package umbridge

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fasthttp"
	"golang.org/x/net/netutil"
)

const (
	// timeLimit holds for each of: sending a request, waiting for a surrogate, and taking the answer.
	timeLimit = 30 * time.Second
	// stopLimit is how long the requests under way have to finish, once the server is to stop.
	stopLimit = time.Second
	// A request may have spareBytes, and bytesPerValue for each number that it can need.
	spareBytes, bytesPerValue = 64 << 10, 64
	maxHeaderBytes            = 16 << 10
	// maxConnections bounds the memory of all requests together. Further clients wait to be accepted.
	maxConnections = 4096
)

// A Server puts a model on the network.
type Server struct {
	Model *Model
	// Names are those by which clients may call this machine, beside localhost and its addresses.
	Names []string
	// Page returns the HTML for the root, or why there is none.
	Page func() ([]byte, error)
}

// Serve answers on a TCP listener until ctx ends, and then lets the requests under way finish.
func (s Server) Serve(ctx context.Context, listener net.Listener) error {
	maxBytes := spareBytes
	for _, size := range sizes(slices.Concat(s.Model.Inputs, s.Model.Inputs, s.Model.Outputs[Forward])) {
		maxBytes += bytesPerValue * size // of input, vec and sens
	}
	loopback := listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	server := &fasthttp.Server{ // net/http takes several times as long for a request as a small model does
		Handler:      func(c *fasthttp.RequestCtx) { s.handle(c, loopback) },
		ErrorHandler: func(c *fasthttp.RequestCtx, err error) { refuseUnread(c, err, maxBytes) },
		ReadTimeout:  timeLimit, WriteTimeout: timeLimit, IdleTimeout: 10 * timeLimit,
		ReadBufferSize: maxHeaderBytes, MaxRequestBodySize: maxBytes,
		DisablePreParseMultipartForm: true, NoDefaultServerHeader: true, CloseOnShutdown: true,
		Logger: log.New(io.Discard, "", 0), // it would tell only of what clients do wrong
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(netutil.LimitListener(direct(ctx, listener), maxConnections)) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	finishing, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopLimit)
	defer cancel()
	err := server.ShutdownWithContext(finishing)
	_ = listener.Close() // in case the server had yet to take it
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}

func (s Server) handle(c *fasthttp.RequestCtx, loopback bool) {
	defer func() {
		if cause := recover(); cause != nil {
			refuse(c, invalidOutput.errorf("the server failed on this request: %v", cause))
		}
	}()
	if err := s.checkSite(&c.Request, loopback); err != nil {
		refuse(c, err)
		return
	}
	if string(c.Path()) == "/" {
		s.showPage(c)
		return
	}
	body, err := s.Model.respond(c.Response.SwapBody(nil)[:0], c)
	if err != nil {
		refuse(c, err)
		return
	}
	c.SetContentType(jsonType)
	c.Response.SwapBody(body)
}

// refuseUnread answers a request that could not be read to its end. It then drops what more comes for a moment, since
// closing on unread bytes would reset the connection before the client has the answer.
func refuseUnread(c *fasthttp.RequestCtx, err error, maxBytes int) {
	if errors.Is(err, fasthttp.ErrBodyTooLarge) {
		refuse(c, tooLarge.errorf("the request has over %d bytes, which is more than this model can need", maxBytes))
	} else {
		refuse(c, invalidInput.errorf("the request cannot be read as HTTP: %.100v", err))
	}
	c.SetConnectionClose()
	connection := c.Conn()
	defer connection.Close()
	_ = connection.SetDeadline(time.Now().Add(stopLimit)) // a client that has left needs no answer
	_, _ = c.Response.WriteTo(connection)
	_, _ = io.Copy(io.Discard, connection)
}

// checkSite keeps out the pages of other sites, which a browser would let call this machine: directly, which shows in
// the Origin, or by a name of their own that they point here, which shows in the Host.
func (s Server) checkSite(r *fasthttp.Request, loopback bool) error {
	own := string(r.Host())
	host := (&url.URL{Host: own}).Hostname()
	isHost := func(name string) bool { return strings.EqualFold(name, host) }
	if !isHost("localhost") && !slices.ContainsFunc(s.Names, isHost) {
		// Beyond loopback, a router or a container may give the machine any address.
		if address, err := netip.ParseAddr(host); err != nil || loopback && !address.IsLoopback() {
			return forbidden.errorf("%.80q is not a known name of this server; give it to --allow-host if it is",
				host)
		}
	}
	for _, origin := range r.Header.PeekAll("Origin") {
		if _, site, _ := strings.Cut(string(origin), "://"); !strings.EqualFold(site, own) {
			return forbidden.errorf("the request comes from a page of another site, %.80q", origin)
		}
	}
	return nil
}

func (s Server) showPage(c *fasthttp.RequestCtx) {
	page, err := s.Page()
	if err != nil {
		c.SetBodyString("This UM-Bridge server is running, and has no page to show.\n" + err.Error() + "\n")
		return
	}
	c.SetContentType("text/html; charset=utf-8")
	c.Response.Header.Set("X-Frame-Options", "DENY")
	c.Response.SetBodyRaw(page)
}
