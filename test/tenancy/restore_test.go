package tenancy

import (
	"errors"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cli"
	h "banyan.dev/banyan/test/harness"
)

func TestHubThatIsOlderThanAMemberPausesIt(t *testing.T) {
	t.Parallel()
	c := newCompany(t, h.New(t, 1))
	space, east, former, newcomer := c.space(t), clusterNamed("east"), h.NewUser(t, "former"), h.NewUser(t, "newcomer")
	revoked, given := h.Grant(c.team, "edit", former.Subject()), h.Grant(c.team, "view", newcomer.Subject())
	inBackup := revoked.DeepCopy()
	c.Setup(t, revoked)
	c.Settle(t)
	h.Must(t, h.Read(t.Context(), c.Hub.Client, east))
	revisionInBackup := east.Status.Revision

	h.Must(t, c.Hub.Client.Delete(t.Context(), revoked))
	c.Setup(t, given)
	c.Settle(t)

	restart := c.KillManager(t)
	inBackup.Annotations = forced()
	h.Create(t, c.Hub.Client, inBackup)
	h.Must(t, c.Hub.Client.Delete(t.Context(), given))
	h.Must(t, c.Hub.Client.Status().Patch(t.Context(), east, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status": {"revision": %d}}`, revisionInBackup))))
	restart()

	c.Reports(t, east, v1alpha1.ReasonPaused, "banyan resume east")
	c.Settle(t)
	h.Must(t, errors.Join(former.Cannot(c.East, readIn(space.Name)), newcomer.Can(c.East, readIn(space.Name))))

	c.CLI(t, c.boss).Exits(cli.ExitFinding, "resume", "east")
	c.CLI(t, nil).OK("resume", "east")
	h.Must(t, errors.Join(former.Can(c.East, readIn(space.Name)), newcomer.Cannot(c.East, readIn(space.Name))))
}
