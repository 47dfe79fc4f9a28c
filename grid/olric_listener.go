package grid

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"reflect"

	"github.com/olric-data/olric"
)

var errOlricChanged = errors.New("cannot put TLS in front of Olric's port: this build has a version of Olric that seatgrid does not know")

// secureOlricPort makes an Olric that has not yet started pass every connection through authenticate.
//
// Olric's server parses a command before it asks for the password. That parser buffers without limit
// and panics on some lengths, so no stranger may reach it. Olric has no setting for TLS or for a
// listener, and a proxy would leave the plain port open to the machine's other users. So this
// function reaches into two private fields. In v0.7.4, Server.ListenAndServe takes these steps on
// one goroutine:
//
//  1. It binds the port, and keeps the listener in a wrapper, Server.listener.
//  2. It calls Server.started.
//  3. It accepts connections from the wrapper.
//
// Replacing the wrapper's listener in step 2 leaves no moment in which a plain connection is served.
// If the fields are not as expected, the node does not start.
func secureOlricPort(db *olric.Olric, authenticate func(net.Conn) *tls.Conn) error {
	server := privateField(reflect.ValueOf(db), "server")
	started, wrapper := privateField(server, "started"), privateField(server, "listener")
	if !started.IsValid() || !wrapper.IsValid() || wrapper.Kind() != reflect.Pointer {
		return errOlricChanged
	}
	hook, hookFits := reflect.TypeAssert[*context.CancelFunc](started.Addr())
	emptyWrapper := reflect.New(wrapper.Type().Elem())
	if !hookFits || wrappedListener(emptyWrapper) == nil {
		return errOlricChanged
	}
	announce := *hook
	*hook = func() {
		listener := wrappedListener(wrapper)
		*listener = authenticatingListener{Listener: *listener, authenticate: authenticate}
		announce()
	}
	return nil
}

// wrappedListener returns the place where Olric's wrapper keeps its listener, or nil.
func wrappedListener(wrapper reflect.Value) *net.Listener {
	field := privateField(wrapper, "Listener")
	if !field.IsValid() {
		return nil
	}
	listener, _ := reflect.TypeAssert[*net.Listener](field.Addr())
	return listener
}

// privateField returns a writable field of the struct behind a pointer, or the zero Value.
func privateField(pointer reflect.Value, name string) reflect.Value {
	if pointer.Kind() != reflect.Pointer || pointer.Elem().Kind() != reflect.Struct {
		return reflect.Value{}
	}
	field := pointer.Elem().FieldByName(name)
	if !field.IsValid() {
		return field
	}
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

type authenticatingListener struct {
	net.Listener
	authenticate func(net.Conn) *tls.Conn
}

func (l authenticatingListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return l.authenticate(socket), nil
}
