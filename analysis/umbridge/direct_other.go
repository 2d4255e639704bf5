//go:build !linux

package umbridge

import (
	"context"
	"net"
)

func direct(_ context.Context, listener net.Listener) net.Listener { return listener }
