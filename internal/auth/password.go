package auth

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"

	"github.com/berth-dev/berth/internal/fault"
)

// MinPassword is the fewest characters that a password may have.
const MinPassword = 12

// HashCost is what it takes to hash a password.
type HashCost struct{ Kibibytes, Passes uint32 }

// currentCost is OWASP's for argon2id. Each hash names its own, so this can be raised.
var currentCost = HashCost{Kibibytes: 19 << 10, Passes: 2}

const costFormat = "m=%d,t=%d,p=1"

// hashing bounds the memory that a burst of sign-ins can take.
var hashing = make(chan struct{}, 2)

// CheckPassword says what is wrong with a new password.
func CheckPassword(password string) error {
	if utf8.RuneCountInString(password) < MinPassword {
		return fault.New(fault.Invalid, "The password is too short. Use at least %d characters.", MinPassword)
	}
	return nil
}

func (a Accounts) hashPassword(password string) string {
	salt := make([]byte, 16)
	rand.Read(salt)
	return cmp.Or(a.HashCost, currentCost).hash(password, salt)
}

// hash writes the PHC string format.
func (c HashCost) hash(password string, salt []byte) string {
	hashing <- struct{}{}
	defer func() { <-hashing }()
	key := argon2.IDKey([]byte(password), salt, c.Passes, c.Kibibytes, 1, 32)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=%d$"+costFormat+"$%s$%s", argon2.Version, c.Kibibytes, c.Passes, encode(salt), encode(key))
}

func (a Accounts) passwordMatches(stored, password string) bool {
	parts := strings.Split(stored, "$")
	if len(parts) != 6 {
		a.hashPassword(password) // An unknown name must take as long as a wrong password.
		return false
	}
	var c HashCost
	_, costErr := fmt.Sscanf(parts[3], costFormat, &c.Kibibytes, &c.Passes)
	salt, saltErr := base64.RawStdEncoding.DecodeString(parts[4])
	return costErr == nil && saltErr == nil && subtle.ConstantTimeCompare([]byte(c.hash(password, salt)), []byte(stored)) == 1
}
