package certmanager

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net/url"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const defaultDuration = 90 * 24 * time.Hour

var keyUsages = map[string]x509.KeyUsage{
	"signing": x509.KeyUsageDigitalSignature, "digital signature": x509.KeyUsageDigitalSignature, "content commitment": x509.KeyUsageContentCommitment,
	"key encipherment": x509.KeyUsageKeyEncipherment, "key agreement": x509.KeyUsageKeyAgreement, "data encipherment": x509.KeyUsageDataEncipherment,
	"cert sign": x509.KeyUsageCertSign, "crl sign": x509.KeyUsageCRLSign, "encipher only": x509.KeyUsageEncipherOnly, "decipher only": x509.KeyUsageDecipherOnly,
}

var extendedUsages = map[string]x509.ExtKeyUsage{
	"any": x509.ExtKeyUsageAny, "server auth": x509.ExtKeyUsageServerAuth, "client auth": x509.ExtKeyUsageClientAuth,
	"code signing": x509.ExtKeyUsageCodeSigning, "ocsp signing": x509.ExtKeyUsageOCSPSigning, "timestamping": x509.ExtKeyUsageTimeStamping,
	"email protection": x509.ExtKeyUsageEmailProtection, "s/mime": x509.ExtKeyUsageEmailProtection,
}

// sign returns the data of a certificate's Secret.
func sign(spec certificateSpec, authority *corev1.Secret) (map[string][]byte, error) {
	key, keyPEM, badKey := newKey(spec)
	template, err := newTemplate(spec)
	if err := cmp.Or(badKey, err); err != nil {
		return nil, err
	}
	signer := tls.Certificate{Leaf: template, PrivateKey: key}
	var issuers []byte
	if authority != nil {
		signer, err = tls.X509KeyPair(authority.Data[corev1.TLSCertKey], authority.Data[corev1.TLSPrivateKeyKey])
		if err != nil {
			return nil, fmt.Errorf("the Secret %s of its issuer: %w", authority.Name, err)
		}
		issuers = slices.Concat(authority.Data[corev1.TLSCertKey], []byte("\n"), authority.Data[authorityKey])
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	if err != nil {
		return nil, err
	}
	chain, err := cert.ParseCertsPEM(append(pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: signed}), issuers...))
	if err != nil {
		return nil, err
	}
	// ca.crt is the highest certificate, and tls.crt the chain without its self-signed root.
	chain = slices.CompactFunc(chain, (*x509.Certificate).Equal)
	top := chain[len(chain)-1]
	if len(chain) > 1 && bytes.Equal(top.RawIssuer, top.RawSubject) {
		chain = chain[:len(chain)-1]
	}
	chainPEM, badChain := cert.EncodeCertificates(chain...)
	topPEM, err := cert.EncodeCertificates(top)
	return map[string][]byte{corev1.TLSCertKey: chainPEM, corev1.TLSPrivateKeyKey: keyPEM, authorityKey: topPEM}, cmp.Or(badChain, err)
}

func newTemplate(spec certificateSpec) (*x509.Certificate, error) {
	template := &x509.Certificate{
		Subject:  pkix.Name{CommonName: spec.CommonName, Organization: spec.Subject.Organizations, OrganizationalUnit: spec.Subject.OrganizationalUnits},
		DNSNames: spec.DNSNames, IPAddresses: spec.IPAddresses, IsCA: spec.IsCA, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Minute), NotAfter: time.Now().Add(cmp.Or(spec.Duration.Duration, defaultDuration)),
	}
	for _, text := range spec.URIs {
		uri, err := url.Parse(text)
		if err != nil {
			return nil, err
		}
		template.URIs = append(template.URIs, uri)
	}
	if spec.IsCA {
		template.KeyUsage = x509.KeyUsageCertSign
	}
	if len(spec.Usages) == 0 {
		template.KeyUsage |= x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment
	}
	for _, usage := range spec.Usages {
		if extended, is := extendedUsages[usage]; is {
			template.ExtKeyUsage = append(template.ExtKeyUsage, extended)
		} else if keyUsages[usage] == 0 {
			return nil, fmt.Errorf("the stand-in for cert-manager does not know the usage %q", usage)
		}
		template.KeyUsage |= keyUsages[usage]
	}
	return template, nil
}

func newKey(spec certificateSpec) (key crypto.Signer, encoded []byte, err error) {
	curve := map[int]elliptic.Curve{0: elliptic.P256(), 256: elliptic.P256(), 384: elliptic.P384(), 521: elliptic.P521()}[spec.PrivateKey.Size]
	switch algorithm, size := cmp.Or(spec.PrivateKey.Algorithm, "RSA"), cmp.Or(spec.PrivateKey.Size, 2048); {
	case algorithm == "RSA" && size >= 2048 && size <= 8192:
		key, err = rsa.GenerateKey(rand.Reader, size)
	case algorithm == "ECDSA" && curve != nil:
		key, err = ecdsa.GenerateKey(curve, rand.Reader)
	case algorithm == "Ed25519":
		_, key, err = ed25519.GenerateKey(rand.Reader)
	default:
		err = fmt.Errorf("cert-manager makes no %s key of size %d", algorithm, size)
	}
	if err != nil {
		return nil, nil, err
	}
	if spec.PrivateKey.Encoding != "PKCS8" && spec.PrivateKey.Algorithm != "Ed25519" {
		encoded, err = keyutil.MarshalPrivateKeyToPEM(key)
		return key, encoded, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return key, pem.EncodeToMemory(&pem.Block{Type: keyutil.PrivateKeyBlockType, Bytes: der}), err
}
