package umbridge

import (
	"cmp"
	"context"
	"io"
	"net"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// direct returns a TCP listener whose connections call the kernel without telling Go's scheduler. Their sockets never
// block, and each call that the scheduler hears of wakes its monitor, which costs a quarter of a small request.
//
// A monitor that sleeps preempts nothing, so a long request would hold up the others and the stop. It sleeps only until
// the next timer, and so one ticks until ctx ends.
func direct(ctx context.Context, listener net.Listener) net.Listener {
	go func() {
		for ticks := time.Tick(50 * time.Millisecond); ctx.Err() == nil; {
			<-ticks
		}
	}()
	return directListener{listener}
}

type directListener struct{ net.Listener }

func (l directListener) Accept() (net.Conn, error) {
	connection, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &directConn{Conn: connection}
	c.attempt = func(socket uintptr) (done bool) {
		start := unsafe.SliceData(c.bytes)
		c.count, _, c.errno = unix.RawSyscall6(c.call, socket, uintptr(unsafe.Pointer(start)), uintptr(len(c.bytes)),
			0, 0, 0)
		return c.errno != unix.EAGAIN
	}
	c.raw, err = connection.(*net.TCPConn).SyscallConn()
	return c, err
}

// A directConn reads or writes, but not both at once.
type directConn struct {
	net.Conn
	raw syscall.RawConn
	// attempt makes the call on the bytes, and sets count and errno.
	attempt     func(socket uintptr) (done bool)
	call, count uintptr
	bytes       []byte
	errno       syscall.Errno
}

func (c *directConn) Read(p []byte) (int, error) {
	c.call, c.bytes = unix.SYS_RECVFROM, p
	if err := c.raw.Read(c.attempt); err != nil || c.errno != 0 {
		return 0, cmp.Or[error](err, c.errno)
	}
	if c.count == 0 && len(p) > 0 {
		return 0, io.EOF
	}
	return int(c.count), nil
}

func (c *directConn) Write(p []byte) (n int, err error) {
	for n < len(p) {
		c.call, c.bytes = unix.SYS_SENDTO, p[n:]
		if err := c.raw.Write(c.attempt); err != nil || c.errno != 0 {
			return n, cmp.Or[error](err, c.errno)
		}
		n += int(c.count)
	}
	return n, nil
}
