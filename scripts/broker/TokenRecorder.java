import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.UnsupportedCallbackException;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerToken;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallback;

/**
 * Takes any OAUTHBEARER token as the user admin, and adds it as a line to the file that the login module's
 * option "tokens" names. Only AWS can judge a token for MSK's IAM, so a test compares these with its signer's.
 */
public final class TokenRecorder implements AuthenticateCallbackHandler {
  private record Admin(String value, Set<String> scope, long lifetimeMs, String principalName, Long startTimeMs)
      implements OAuthBearerToken {}

  private Path tokens;

  @Override
  public void configure(Map<String, ?> settings, String mechanism, List<AppConfigurationEntry> modules) {
    tokens = Path.of((String) modules.get(0).getOptions().get("tokens"));
  }

  @Override
  public void handle(Callback[] callbacks) throws IOException, UnsupportedCallbackException {
    for (Callback callback : callbacks) {
      if (!(callback instanceof OAuthBearerValidatorCallback login)) {
        throw new UnsupportedCallbackException(callback);
      }
      Files.writeString(tokens, login.tokenValue() + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
      long end = System.currentTimeMillis() + Duration.ofMinutes(15).toMillis();
      login.token(new Admin(login.tokenValue(), Set.of(), end, "admin", null));
    }
  }

  @Override
  public void close() {}
}
