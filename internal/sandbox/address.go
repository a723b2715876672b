package sandbox

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// reserved holds the UDP port of each address that was handed out, until this process ends. A TCP port
// is free while its program starts or restarts; its twin tells the tests of other packages that it is taken.
var reserved struct {
	sync.Mutex
	twins []net.PacketConn
}

// FreeAddresses reserves n loopback addresses that nothing listens on. They lie below the
// ephemeral range, where any outgoing connection could take a port before its program has started.
func FreeAddresses(n int) ([]string, error) {
	const lowest, count, attempts = 12000, 20000, 100
	var addresses []string
	for try := 0; len(addresses) < n; try++ {
		address := fmt.Sprintf("127.0.0.1:%d", lowest+rand.IntN(count))
		if err := reserve(address); err == nil {
			addresses = append(addresses, address)
		} else if try >= attempts {
			return nil, fmt.Errorf("find a free port: %w", err)
		}
	}
	return addresses, nil
}

func reserve(address string) error {
	twin, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return errors.Join(err, twin.Close())
	}
	reserved.Lock()
	defer reserved.Unlock()
	reserved.twins = append(reserved.twins, twin)
	return listener.Close()
}
