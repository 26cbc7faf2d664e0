package main

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"time"
)

// delayed returns a URL at which each of a database's replies comes later by delay, until stop.
func delayed(database string, delay time.Duration) (_ string, stop func(), _ error) {
	u, err := url.Parse(database)
	if err != nil {
		return "", nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	upstream := u.Host
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client, upstream, delay)
		}
	}()
	u.Host = listener.Addr().String()
	return u.String(), func() { _ = listener.Close() }, nil
}

// relay goes on reading while it holds a reply back, so that the delay does not limit the bandwidth.
func relay(client net.Conn, upstream string, delay time.Duration) {
	defer client.Close()
	server, err := net.Dial("tcp", upstream)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	type packet struct {
		due  time.Time
		data []byte
	}
	packets := make(chan packet, 1024)
	go func() {
		defer close(packets)
		buffer := make([]byte, 64<<10)
		for n, err := server.Read(buffer); err == nil; n, err = server.Read(buffer) {
			packets <- packet{time.Now().Add(delay), bytes.Clone(buffer[:n])}
		}
	}()
	for p := range packets {
		time.Sleep(time.Until(p.due))
		_, _ = client.Write(p.data) // If the client has gone, the copy above ends the rest.
	}
}
