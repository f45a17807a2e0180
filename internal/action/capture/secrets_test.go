package capture

import (
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/internal/evidence/redact"
)

func TestAPasswordThatIsInNoSecretIsRedacted(t *testing.T) {
	const text = "{kind: Store, spec: {image: postgres, password: wombat-harbor-77, env: [{name: DB_PASSWORD, value: otter-canyon-91}]}}"
	g, live := gomega.NewWithT(t), &unstructured.Unstructured{}
	g.Expect(yaml.Unmarshal([]byte(text), &live.Object)).To(gomega.Succeed())
	known, _ := redact.New()
	learnSecrets(known, []object{{Unstructured: live}})
	g.Expect(yaml.Marshal(rewrite(live, func(_, text string) string { return known.Clean(text) }).Object)).To(gomega.And(
		gomega.ContainSubstring("postgres"), gomega.Not(gomega.MatchRegexp("wombat|otter"))))
}
