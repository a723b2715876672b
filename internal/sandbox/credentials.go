package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

const (
	certFile  = "server.crt"
	keyFile   = "server.key"
	tokenFile = "tokens.csv"

	// LimitedUser has only the permissions that a test binds to it.
	LimitedUser = "limited"
)

type tokens struct{ admin, limited string }

type keyPair struct{ certificate, key []byte }

// loopbackPair is made once for the process, since RSA keys are slow to make under the race detector.
var loopbackPair = sync.OnceValues(func() (pair keyPair, err error) {
	pair.certificate, pair.key, err = cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	return pair, err
})

// Kubeconfig is the path of a kubeconfig with every permission.
func (s *Sandbox) Kubeconfig() string { return s.path("kubeconfig") }

// LimitedConfig signs in as LimitedUser.
func (s *Sandbox) LimitedConfig() *rest.Config {
	config := rest.CopyConfig(s.Config)
	config.BearerToken = s.tokens.limited
	return config
}

// writeCredentials makes them anew at each start, so that none expires in a kept sandbox.
func (s *Sandbox) writeCredentials() error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	pair, err := loopbackPair()
	if err != nil {
		return err
	}
	s.tokens = tokens{admin: rand.Text(), limited: rand.Text()}
	users := fmt.Sprintf("%s,admin,admin,system:masters\n%s,%s,%[3]s\n", s.tokens.admin, s.tokens.limited, LimitedUser)
	config := &rest.Config{
		Host:            "https://" + s.address,
		BearerToken:     s.tokens.admin,
		TLSClientConfig: rest.TLSClientConfig{CAData: pair.certificate},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	return errors.Join(
		s.connect(config),
		s.write(certFile, pair.certificate),
		s.write(keyFile, pair.key),
		s.write(tokenFile, []byte(users)),
		WriteKubeconfig(s.Kubeconfig(), Context, map[string]*rest.Config{Context: config}),
	)
}

// WriteKubeconfig writes a context for each config, which has a bearer token or a credential plugin.
func WriteKubeconfig(path, current string, contexts map[string]*rest.Config) error {
	file := clientcmdapi.NewConfig()
	file.CurrentContext = current
	for name, config := range contexts {
		file.Clusters[name] = &clientcmdapi.Cluster{Server: config.Host, CertificateAuthorityData: config.CAData}
		file.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: config.BearerToken, Exec: config.ExecProvider}
		file.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	}
	return clientcmd.WriteToFile(*file, path)
}
