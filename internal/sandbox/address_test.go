package sandbox

import (
	"net"
	"testing"
)

func TestAnAddressIsFreeToListenOnAndIsHandedOutOnce(t *testing.T) {
	addresses, err := FreeAddresses(1)
	if err != nil {
		t.Fatal(err)
	}
	if reserve(addresses[0]) == nil {
		t.Errorf("%s was reserved twice", addresses[0])
	}
	listener, err := net.Listen("tcp", addresses[0])
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
}
