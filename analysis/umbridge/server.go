package umbridge

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/netutil"
)

const (
	// timeLimit holds for each of: sending a request, waiting for a surrogate, and taking the answer.
	timeLimit = 30 * time.Second
	// stopLimit is how long the requests under way have to finish, once the server is to stop.
	stopLimit = time.Second
	// A request may have spareBytes, and bytesPerValue for each number that it can need.
	spareBytes, bytesPerValue = 64 << 10, 64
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
	server := &http.Server{
		Handler:     s.handler(listener.Addr().(*net.TCPAddr).IP.IsLoopback()),
		ReadTimeout: timeLimit, WriteTimeout: 3 * timeLimit, IdleTimeout: 10 * timeLimit, MaxHeaderBytes: spareBytes,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(netutil.LimitListener(listener, maxConnections)) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	finishing, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopLimit)
	defer cancel()
	if err := server.Shutdown(finishing); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

func (s Server) handler(loopback bool) http.HandlerFunc {
	maxBytes := int64(spareBytes)
	for _, size := range sizes(slices.Concat(s.Model.Inputs, s.Model.Inputs, s.Model.Outputs[Forward])) {
		maxBytes += bytesPerValue * int64(size) // of input, vec and sens
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if err := s.checkSite(r, loopback); err != nil {
			reply(w, nil, err)
		} else if r.URL.Path == "/" {
			s.showPage(w)
		} else {
			answer, err := s.Model.respond(w, r, maxBytes)
			reply(w, answer, err)
		}
	}
}

// checkSite keeps out the pages of other sites, which a browser would let call this machine: directly, which shows in
// the Origin, or by a name of their own that they point here, which shows in the Host.
func (s Server) checkSite(r *http.Request, loopback bool) error {
	host := (&url.URL{Host: r.Host}).Hostname()
	isHost := func(name string) bool { return strings.EqualFold(name, host) }
	if !isHost("localhost") && !slices.ContainsFunc(s.Names, isHost) {
		// Beyond loopback, a router or a container may give the machine any address.
		if address, err := netip.ParseAddr(host); err != nil || loopback && !address.IsLoopback() {
			return forbidden.errorf("%.80q is not a known name of this server; give it to --allow-host if it is",
				host)
		}
	}
	for _, origin := range r.Header["Origin"] {
		if _, site, _ := strings.Cut(origin, "://"); !strings.EqualFold(site, r.Host) {
			return forbidden.errorf("the request comes from a page of another site, %.80q", origin)
		}
	}
	return nil
}

func (s Server) showPage(w http.ResponseWriter) {
	page, err := s.Page()
	if err != nil {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		page = []byte("This UM-Bridge server is running, and has no page to show.\n" + err.Error() + "\n")
	}
	w.Header().Set("X-Frame-Options", "DENY")
	_, _ = w.Write(page) // a client that has left needs no answer
}
